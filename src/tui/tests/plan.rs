//! An agent's plan, in the Inbox's preview and opened.

use super::Rig;
use super::screens::assert_screen;
use crate::agent::host::ProposedPlan;
use crate::core::SessionId;
use crate::plans::{AgentPlan, PlanState};
use crate::process::ProcessId;

const TEXT: &str = "# Plan: Split the cart\n\n## 1 Totals\n\nMove the totals into a module of their own, so that \
                    vouchers and refunds share one way of rounding.\nDrop the old \x1b[31mtable.\n\n## 2 Tests\n\nNone.\n";

fn with_plan() -> (Rig, AgentPlan) {
    let mut rig = Rig::empty();
    let session = SessionId {
        agent: "claude".into(),
        id: "8fb35b30".into(),
    };
    let proposed = ProposedPlan {
        text: TEXT.into(),
        file: None,
    };
    let holder = ProcessId::of(std::process::id()).unwrap();
    let plan = AgentPlan::put_up(&rig.cx, &rig.cx.projects[0], session, holder, proposed).unwrap();
    rig.look();
    (rig, plan)
}

#[test]
fn a_plan_is_commented_on_where_it_is_listed() {
    let (mut rig, plan) = with_plan();
    assert_screen("plan_comment", rig.press("J J J J v J c N o"));
    assert_screen("plan_preview", rig.press("ctrl-s esc"));
    assert_screen("plan_send_back", rig.press("T"));
    assert_screen("plan_approve", rig.press("esc a"));
    rig.size = (60, 24);
    assert_screen("plan_open_narrow", rig.press("esc enter"));
    assert_eq!(plan.reload(&rig.cx).unwrap().state, PlanState::Waiting);

    for size in (0..=12).flat_map(|width| (0..=9).map(move |height| (width, height))) {
        rig.size = size;
        rig.screen();
    }
    rig.size = (60, 24);
    assert!(rig.press("esc").screen().contains("Waiting for you now"));
}

#[test]
fn comments_and_drafts_outlast_the_cockpit_and_the_dialog() {
    let (mut rig, plan) = with_plan();
    rig.press("c W h y").restart();
    assert!(rig.press("c").screen().contains("Why"));
    let lapse = |plan: &mut AgentPlan| {
        plan.state = PlanState::Lapsed;
        Ok(())
    };
    plan.update(&rig.cx, lapse).unwrap();
    rig.look().press("ctrl-s").restart();
    assert_screen("plan_lapsed", &mut rig);
    assert!(rig.press("x enter").screen().contains("Nothing is waiting"));
}
