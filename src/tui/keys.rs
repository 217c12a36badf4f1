//! The one table of keys. Dispatch, the footer, help, the config and the docs all come from it.

/// Where a key means something. The first active scope that binds a key wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Receipt,
    Checkpoint,
    Gate,
    Ordered,
    Timeout,
    Resumable,
    Stoppable,
    Finding,
    Triage,
    Applicable,
    Panes,
    Review,
    Reading,
    Writing,
    Everywhere,
}

impl Scope {
    pub fn title(self) -> &'static str {
        match self {
            Self::Receipt => "After a decision",
            Self::Checkpoint => "Round-1 checkpoint",
            Self::Gate => "Gate",
            Self::Ordered => "Between ordered dimensions",
            Self::Timeout => "Soft timeout",
            Self::Resumable => "A stopped dimension",
            Self::Stoppable => "A running dimension",
            Self::Finding => "A design finding",
            Self::Triage => "A finding at the end",
            Self::Applicable => "A finished review",
            Self::Panes => "Review panes",
            Self::Review => "Review",
            Self::Reading => "Reading",
            Self::Writing => "Writing",
            Self::Everywhere => "Everywhere",
        }
    }
}

pub struct Binding {
    pub action: Action,
    pub scope: Scope,
    /// Its name in the config.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    /// Its words in the footer and in banners. With none it is in help alone.
    pub label: &'static str,
    pub help: &'static str,
}

macro_rules! bindings {
    ($($scope:ident { $($action:ident $name:literal [$($key:literal)*] $label:literal $help:literal;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Action { $($($action,)*)* }

        /// In the order of `Action`.
        pub const BINDINGS: &[Binding] = &[$($(Binding {
            action: Action::$action, scope: Scope::$scope, name: $name, keys: &[$($key),*], label: $label, help: $help,
        },)*)*];
    };
}

bindings! {
    Receipt {
        CopyLine       "copy_line"       ["y"]                   "copy the line"     "Copy the line to paste to your agent";
    }
    Checkpoint {
        AcceptAll      "accept_all"      ["a"]                   "accept all"        "Accept round 1 of every dimension";
        RefuseAll      "refuse_all"      ["r"]                   "refuse all"        "Stop every dimension";
        RefuseSome     "refuse_some"     ["s"]                   "refuse some"       "Choose dimensions to stop";
    }
    Gate {
        RunPass        "run_pass"        ["c"]                   "run cross-cutting" "Start the cross-cutting pass";
        SkipPass       "skip_pass"       ["x"]                   "skip"              "Finish without cross-cutting";
    }
    Ordered {
        Continue       "continue"        ["c"]                   "continue"          "Start the next dimension";
        StopOrdered    "stop_ordered"    ["x"]                   "stop"              "Finish the review here";
    }
    Timeout {
        Extend         "extend"          ["E"]                   "extend"            "Give the slow call its full time again";
        KillCall       "kill_call"       ["X"]                   "kill the call"     "End the slow call; the review goes on";
    }
    Resumable {
        Resume         "resume"          ["R"]                   "resume"            "Start the dimension again";
    }
    Stoppable {
        StopDimension  "stop_dimension"  ["S"]                   "stop"              "Stop the dimension and its agent";
    }
    Finding {
        Discuss        "discuss"         ["d"]                   "discuss"           "Write a note for the agents' next call";
        Consult        "consult"         ["D"]                   "ask the agent"     "Ask the agent about the finding (a paid call)";
    }
    Triage {
        Triage         "triage"          ["t"]                   "triage"            "Accept, reject or defer the finding";
    }
    Applicable {
        Apply          "apply"           ["a"]                   "apply"             "Write the review's changes to the real spec";
    }
    Panes {
        Zoom           "zoom"            ["z"]                   "zoom"              "Give the pane the whole screen, or share it again";
        Raw            "raw"             ["v"]                   "raw"               "Show the log as written, or retold";
        Follow         "follow"          ["f"]                   ""                  "Follow the end of the log";
    }
    Review {
        PickReview     "pick_review"     ["p"]                   "reviews"           "Choose among present and past reviews";
    }
    Reading {
        Close          "close"           ["esc" "backspace"]     "back"              "Go back to the list";
    }
    Writing {
        Send           "send"            ["ctrl-s"]              "send"              "Show what sending would do, then send";
        WriteInEditor  "write_in_editor" ["ctrl-g"]              "editor"            "Go on writing in your editor";
        Undo           "undo"            ["ctrl-z"]              ""                  "Undo";
        Redo           "redo"            ["ctrl-r"]              ""                  "Redo";
        Keep           "keep"            ["esc"]                 "keep"              "Leave, keeping the draft";
    }
    Everywhere {
        StartReview    "start_review"    ["o"]                   "review a spec"     "Choose a spec and start a design review";
        Down           "down"            ["j" "down"]            ""                  "Move down";
        Up             "up"              ["k" "up"]              ""                  "Move up";
        Left           "left"            ["h" "left" "backtab"]  ""                  "Go to the previous pane";
        Right          "right"           ["tab" "l" "right"]     "pane"              "Go to the next pane";
        ScrollDown     "scroll_down"     ["J" "ctrl-e"]          ""                  "Scroll the text down";
        ScrollUp       "scroll_up"       ["K" "ctrl-y"]          ""                  "Scroll the text up";
        PageDown       "page_down"       ["pagedown" "ctrl-d" "ctrl-f"] ""           "Go down a page";
        PageUp         "page_up"         ["pageup" "ctrl-u" "ctrl-b"] ""             "Go up a page";
        Top            "top"             ["g" "home"]            ""                  "Go to the start";
        Bottom         "bottom"          ["G" "end"]             ""                  "Go to the end";
        Open           "open"            ["enter"]               "open"              "Open what is selected";
        Back           "back"            ["esc"]                 ""                  "Clear the search or the zoom";
        Search         "search"          ["/"]                   "search"            "Search";
        NextMatch      "next_match"      ["n"]                   ""                  "Go to the next match";
        PreviousMatch  "previous_match"  ["N"]                   ""                  "Go to the previous match";
        Edit           "edit"            ["e"]                   "editor"            "Open your editor at the line";
        Copy           "copy"            ["y"]                   "copy"              "Copy what is selected or marked";
        Repaint        "repaint"         ["ctrl-l"]              ""                  "Draw the screen afresh";
        Suspend        "suspend"         ["ctrl-z"]              ""                  "Suspend to the shell";
        Help           "help"            ["?"]                   "help"              "Search the keys, and run one";
        Quit           "quit"            ["q"]                   "quit"              "Quit; whatever is running goes on";
    }
}

impl Action {
    pub fn binding(self) -> &'static Binding {
        &BINDINGS[self as usize]
    }
}
