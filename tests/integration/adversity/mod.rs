//! Every action that writes or launches, under every adversity: nothing is lost, done twice or left suspended.
//!
//! `actions` are the rows and `adversities` the columns. Each cell is a test, such as `adversity::sweep::disk_full`.

#![cfg(debug_assertions)]

mod actions;
mod adversities;
mod trial;

macro_rules! matrix {
    ($($action:ident)*; $adversities:tt) => {
        $(mod $action {
            matrix!(@row $action $adversities);
        })*
    };
    (@row $action:ident [$($adversity:ident)*]) => {
        $(#[test]
        fn $adversity() {
            super::adversities::$adversity(super::actions::$action);
        })*
    };
}

matrix! {
    refuse gate own_gate resume review_apply review_revert
    hold release late_note late_answer
    ask answer_local answer_confirm answer_task answer_inbox
    feedback_add feedback_send feedback_reply feedback_close
    harvest sweep change_review tribunal filing memory_apply memory_mend setup setup_remove;
    [killed two_at_once disk_full disk_full_for_a_moment read_only_state damaged_state clock_back clock_forward]
}
