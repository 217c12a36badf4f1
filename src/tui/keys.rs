//! The one table of keys. Dispatch, the footer, help, the config and the docs all come from it.

/// Where a key means something. The first active scope that binds a key wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Receipt,
    Undoable,
    Checkpoint,
    Gate,
    Ordered,
    Timeout,
    Resumable,
    Stoppable,
    Finding,
    Triage,
    Marking,
    Sendable,
    Applicable,
    Logs,
    Revertible,
    Holdable,
    OnHold,
    Exportable,
    Findings,
    Finished,
    Panes,
    Review,
    Session,
    Inbox,
    Reports,
    UnsureReport,
    ReportFinding,
    Unfinished,
    Sweep,
    Sweeping,
    TribunalCheckpoint,
    Tribunal,
    InterruptedTribunal,
    NoTribunal,
    Fileable,
    Filing,
    Answerable,
    Question,
    Answered,
    SetAside,
    Held,
    Replied,
    Confirm,
    Plan,
    WaitingPlan,
    PlanComment,
    Proposal,
    Memory,
    Misplaced,
    Recheckable,
    Feedback,
    ChangedLine,
    ChangedFile,
    ViewedEarlier,
    Reviewable,
    ChangeReview,
    Changes,
    Mendable,
    Tabs,
    Watching,
    Reading,
    Writing,
    Everywhere,
}

impl Scope {
    /// Those whose condition holds.
    pub fn among<const N: usize>(conditions: [(Self, bool); N]) -> Vec<Self> {
        conditions
            .into_iter()
            .filter_map(|(scope, holds)| holds.then_some(scope))
            .collect()
    }

    /// Its keys decide or read the selected thing where it is, so they work in the Inbox's preview too.
    pub fn works_in_preview(self) -> bool {
        matches!(
            self,
            Self::Undoable
                | Self::Checkpoint
                | Self::Gate
                | Self::Ordered
                | Self::Timeout
                | Self::Resumable
                | Self::Stoppable
                | Self::Marking
                | Self::Sendable
                | Self::Recheckable
                | Self::Feedback
                | Self::Applicable
                | Self::Revertible
                | Self::Holdable
                | Self::OnHold
                | Self::Findings
                | Self::Unfinished
                | Self::TribunalCheckpoint
                | Self::Tribunal
                | Self::InterruptedTribunal
                | Self::Fileable
                | Self::Filing
                | Self::Answerable
                | Self::Question
                | Self::Answered
                | Self::Held
                | Self::Replied
                | Self::Plan
                | Self::WaitingPlan
                | Self::PlanComment
                | Self::Proposal
        )
    }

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
            Self::Undoable => "After marking",
            Self::Marking => "A finding, in a review or a report",
            Self::Revertible => "A refused dimension whose edits remain",
            Self::Holdable => "A review that ca-tui runs",
            Self::OnHold => "A review that is held",
            Self::Exportable => "A review or a report",
            Self::Findings => "Wherever there are findings",
            Self::Answerable => "An open question",
            Self::Applicable => "A review with changes to apply",
            Self::Finished => "The panes of a finished review",
            Self::Logs => "Logs, in watch",
            Self::Panes => "Live panes",
            Self::Review => "Review",
            Self::Session => "A session",
            Self::Inbox => "Inbox",
            Self::Reports => "Reports",
            Self::UnsureReport => "An unsure report",
            Self::ReportFinding => "A report's finding",
            Self::Unfinished => "A report with unfinished reviewers",
            Self::Sweep => "During a sweep",
            Self::Sweeping => "Inbox and Reports",
            Self::TribunalCheckpoint => "A tribunal's checkpoint",
            Self::Tribunal => "A tribunal that has not ended",
            Self::InterruptedTribunal => "An interrupted tribunal",
            Self::NoTribunal => "Reports, with no tribunal under way",
            Self::Fileable => "A tribunal with findings to file",
            Self::Filing => "A tribunal that asks what to file",
            Self::Question => "A question in questions.md, or asked through ca-tui",
            Self::Answered => "An answered task that has not resumed",
            Self::SetAside => "A question that was put off or dropped",
            Self::Held => "A question that holds its agent",
            Self::Replied => "A question you replied to on GitHub",
            Self::Confirm => "A CONFIRM question",
            Self::Plan => "An agent's plan",
            Self::WaitingPlan => "A plan that its agent waits on",
            Self::PlanComment => "A comment on a plan",
            Self::Proposal => "A memory proposal",
            Self::Memory => "Memory",
            Self::Misplaced => "Memories in the wrong folder",
            Self::Mendable => "Faults in MEMORY.md",
            Self::Sendable => "Changes, and a finding",
            Self::Recheckable => "Feedback that the agent has replied to",
            Self::Feedback => "A comment, or a finding that was sent",
            Self::ChangedLine => "A line of a changed file",
            Self::ChangedFile => "A changed file",
            Self::Reviewable => "A change",
            Self::ChangeReview => "While a change is reviewed",
            Self::ViewedEarlier => "A file that has changed since you viewed it",
            Self::Changes => "Changes",
            Self::Tabs => "Tabs",
            Self::Watching => "Tabs, in watch",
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
    Undoable {
        UndoMark       "undo_mark"       ["U"]                   "undo the mark"     "Take back the last mark";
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
        Triage         "triage"          ["t"]                   "triage"            "Record your verdict in the workspace, for the agents";
    }
    Marking {
        MarkConfirmed  "mark_confirmed"  ["!"]                   "confirm"           "Mark it confirmed: it is right";
        MarkDismissed  "mark_dismissed"  ["-"]                   "dismiss"           "Mark it dismissed: it is wrong, or does not matter";
        MarkDeferred   "mark_deferred"   [">"]                   "defer"             "Mark it deferred: it can wait";
        MarkFixed      "mark_fixed"      ["="]                   "fixed"             "Mark it fixed";
        Tick           "tick"            ["space"]               "tick"              "Tick the finding, to send or copy several";
    }
    Sendable {
        SendFeedback   "send_feedback"   ["T"]                   "tell the agent"    "Send your comments and ticked findings to a session";
    }
    Applicable {
        Apply          "apply"           ["a"]                   "apply"             "Choose which changes to write to the real spec";
    }
    Revertible {
        Revert         "revert"          ["V"]                   "reverse its edits" "Take the edits of the refused dimension out of the spec";
    }
    Holdable {
        Hold           "hold"            ["H"]                   "hold"              "Pause every dimension before its next call";
    }
    OnHold {
        Release        "release"         ["H"]                   "release"           "Let the dimensions run on";
    }
    Exportable {
        Export         "export"          ["Y"]                   "copy as Markdown"  "Copy all of it as Markdown";
    }
    Findings {
        NextFinding    "next_finding"    ["]"]                   "next finding"      "Go to the next finding, whatever has the focus";
        PreviousFinding "previous_finding" ["["]                   ""                  "Go to the previous finding";
    }
    Finished {
        ShowResult     "show_result"     ["esc"]                 "result"            "Show what came of the review";
    }
    Logs {
        FilterLog      "filter_log"      ["F" "&"]               "filter"            "Show only the lines that match";
        LeastLevel     "least_level"     ["L"]                   "level"             "Show only from info up, from warn, from error, or all";
        SplitLog       "split_log"       ["b"]                   "split by"          "Give each value of a field its own pane";
        EarlierTrouble "earlier_trouble" ["["]                   "last warning"      "Go back to the last warning or error";
        LaterTrouble   "later_trouble"   ["]"]                   ""                  "Go on to the next warning or error";
    }
    Panes {
        Zoom           "zoom"            ["z"]                   "zoom"              "Zoom the pane to the whole screen, or back";
        Raw            "raw"             ["v"]                   "raw"               "Show the log as written, or tidied";
        Follow         "follow"          ["f"]                   ""                  "Follow the end of the log";
    }
    Review {
        PickReview     "pick_review"     ["p"]                   "reviews"           "Choose among present and past reviews";
    }
    Session {
        GoToPane       "go_to_pane"      ["t"]                   "go to its pane"    "Go to the tmux pane that the session runs in";
    }
    Inbox {
        Snooze         "snooze"          ["d"]                   "snooze"            "Put the item off for a while";
    }
    Reports {
        Document       "document"        ["v"]                   "document"          "Read the whole document, at the selected finding";
        Compare        "compare"         ["c"]                   "compare"           "Compare with the report before; again to choose another";
        Filter         "filter"          ["f"]                   "filter"            "Show only one severity, reviewer or disposition";
        History        "history"         ["M"]                   "history"           "Show reviewers and findings by date";
        Overrides      "overrides"       ["O"]                   "overrides"         "Show the overrides since the last sweep";
        Harvest        "harvest"         ["H"]                   "add to tasks"      "Add findings that can wait to open-tasks.md";
        SearchAll      "search_all"      ["F"]                   "search all"        "Search every report";
        LinkedQuestion "linked_question" ["C"]                   ""                  "Go to a CONFIRM question that the report mentions";
    }
    UnsureReport {
        NextUnread     "next_unread"     ["u"]                   "unread"            "Go to the next passage that was not understood";
        AgentReading   "agent_reading"   ["A"]                   "agent's reading"   "Have the agent read the report, or show its reading";
    }
    ReportFinding {
        Mark           "mark"            ["m"]                   ""                  "Mark the finding, and give a reason";
    }
    Unfinished {
        Rerun          "rerun"           ["R"]                   "rerun unfinished"  "Run again only the reviewers that did not finish";
    }
    Sweep {
        CancelSweep    "cancel_sweep"    ["S"]                   "stop sweep"        "Stop the sweep, keeping what has finished";
    }
    Sweeping {
        Sweep          "sweep"           ["s"]                   "sweep this repository" "Review the whole repository and write a report";
    }
    TribunalCheckpoint {
        GoOn           "go_on"           ["a"]                   "go on"             "Let the later waves run";
        DropLenses     "drop_lenses"     ["s"]                   "drop some"         "Choose lenses to drop";
    }
    Tribunal {
        StopTribunal   "stop_tribunal"   ["S"]                   "stop"              "Stop it, and write the report with what there is";
    }
    InterruptedTribunal {
        ResumeTribunal "resume_tribunal" ["R"]                   "resume"            "Go on from where it was interrupted";
    }
    NoTribunal {
        HoldTribunal   "hold_tribunal"   ["t"]                   "tribunal"          "Review the whole repository in depth (many paid calls)";
    }
    Fileable {
        FileIssues     "file_issues"     ["i"]                   "file issues"       "Choose findings to file as GitHub issues";
    }
    Filing {
        FileNone       "file_none"       ["x"]                   "file none"         "File nothing, and take the question away";
    }
    Answerable {
        Answer         "answer"          ["enter"]               "answer"            "Answer the question";
    }
    Question {
        Defer          "defer"           ["d"]                   "defer"             "Put the question off";
        Drop           "drop"            ["x"]                   "drop"              "Withdraw the question";
    }
    Answered {
        ResumeTask     "resume_task"     ["R"]                   "resume"            "Wake its session, or else open the agent on it";
        CopyPrompt     "copy_prompt"     ["y"]                   "copy the line"     "Copy the line for your agent";
    }
    SetAside {
        Reopen         "reopen"          ["r"]                   "reopen"            "Put it back on the waiting list";
    }
    Held {
        HandBack       "hand_back"       ["b"]                   "hand back"         "Let the agent ask in its own window";
    }
    Replied {
        UseReply       "use_reply"       ["u"]                   "use my reply"      "Take your reply on the issue as the answer";
    }
    Confirm {
        LinkedReport   "linked_report"   ["C"]                   "report"            "Go to the newest report that mentions it";
    }
    Plan {
        CommentOnPlan  "comment_on_plan" ["c"]                   "comment"           "Comment on the line, or on the range";
        PlanRange      "plan_range"      ["v"]                   "range"             "Start a range of lines, or give it up";
        SendPlanBack   "send_plan_back"  ["T"]                   "send back"         "Send your comments and the review's result to the agent";
    }
    WaitingPlan {
        ApprovePlan    "approve_plan"    ["a"]                   "approve"           "Approve the plan, and grant no permission";
        ReviewPlan     "review_plan"     ["r"]                   "review"            "Run the design review on it (paid), or go to that review";
    }
    PlanComment {
        DeletePlanComment "delete_plan_comment" ["x"]            "delete comment"    "Delete the comments on the line, or in the range";
    }
    Proposal {
        AcceptItem     "accept_item"     ["a"]                   "accept"            "Accept the item";
        RejectItem     "reject_item"     ["r"]                   "reject"            "Reject the item";
        AcceptRest     "accept_rest"     ["A"]                   "accept all"        "Accept every undecided item";
        ApplyProposal  "apply_proposal"  ["p"]                   "apply"             "Apply what you accepted, then index and verify";
        Discard        "discard"         ["x"]                   "discard"           "Delete the whole proposal";
    }
    Memory {
        DraftCheckpoint "draft_checkpoint" ["c"]                   "draft memories"    "Have the agent draft a memory checkpoint (a paid call)";
        Index          "index"           ["i"]                   "index"             "Archive transcripts and index what is new";
        UndoProposal   "undo_proposal"   ["u"]                   "undo last apply"   "Reverse the last applied proposal";
        MarkSeen       "mark_seen"       ["m"]                   "mark seen"         "Count changes from now on";
    }
    Misplaced {
        MoveMemories   "move_memories"   ["M"]                   "move"              "Move them to where Claude Code reads";
    }
    Mendable {
        MendIndex      "mend_index"      ["f"]                   "mend MEMORY.md"    "Take out dead pointers, and add missing ones";
    }
    Recheckable {
        Recheck        "recheck"         ["R"]                   "re-check"          "Have a fresh call check whether it is fixed (a paid call)";
    }
    Feedback {
        CloseFeedback  "close_feedback"  ["x"]                   "close"             "Close it: you are satisfied, or no longer want it";
    }
    ChangedLine {
        ChooseRange    "choose_range"    ["v"]                   "range"             "Start a range of lines, or give it up";
    }
    ChangedFile {
        Comment        "comment"         ["c"]                   "comment"           "Comment on the line or range, or from the list on the file";
        MarkViewed     "mark_viewed"     ["space"]               "viewed"            "Mark the file viewed and go on, or take the mark away";
        NextChange     "next_change"     ["]"]                   "next change"       "Go to the next change, in this file or the next";
        PreviousChange "previous_change" ["["]                   ""                  "Go to the previous change";
    }
    Reviewable {
        ReviewChange   "review_change"   ["r"]                   "review"            "Have the change reviewed (paid calls)";
    }
    ChangeReview {
        RefuseReviewer "refuse_reviewer" ["S"]                   "refuse a reviewer" "Stop one of its reviewers, or all";
    }
    ViewedEarlier {
        WholeChange    "whole_change"    ["a"]                   "all or new"        "Show its whole change, or only what is new";
    }
    Changes {
        SwitchBase     "switch_base"     ["b"]                   "branch or uncommitted" "Show the whole branch, or only what is uncommitted";
        PickCheckout   "pick_checkout"   ["p"]                   "worktrees"         "Choose among the project's worktrees";
    }
    Tabs {
        ShowInbox      "show_inbox"      ["1"]                   "Inbox"             "Show the Inbox; again for its top";
        ShowReview     "show_review"     ["2"]                   "Review"            "Show Review, at a decision if one waits";
        ShowReports    "show_reports"    ["3"]                   "Reports"           "Show Reports; again for the newest report";
        ShowQuestions  "show_questions"  ["4"]                   "Questions"         "Show Questions; again for your draft or the oldest";
        ShowMemory     "show_memory"     ["5"]                   "Memory"            "Show Memory; again for its top";
        ShowChanges    "show_changes"    ["6"]                   "Changes"           "Show Changes; again for the first file not viewed";
        NextWaiting    "next_waiting"    ["w"]                   "next waiting"      "Go to the next thing that waits for you";
        PickProject    "pick_project"    ["P"]                   "projects"          "Choose the project for Reports, Memory and Changes";
        StartReview    "start_review"    ["o"]                   "review a spec"     "Choose a spec and start a design review";
        Connect        "connect"         ["I"]                   "connect an agent"  "Set up Claude Code or Codex in this project";
    }
    Watching {
        ShowLogs       "show_logs"       ["1"]                   "Logs"              "Show the watched files as logs";
        ShowWatched    "show_watched"    ["2"]                   "Review"            "Show the watched reviews";
    }
    Reading {
        Close          "close"           ["esc" "backspace"]     "back"              "Go back to the list";
    }
    Writing {
        Send           "send"            ["ctrl-s" "f2"]         "send"              "Show what sending would do, then send";
        WriteInEditor  "write_in_editor" ["ctrl-g" "f4"]         "editor"            "Go on writing in your editor";
        Undo           "undo"            ["ctrl-_" "alt-u"]      ""                  "Undo";
        Redo           "redo"            ["alt-e" "ctrl-r"]      ""                  "Redo";
        Keep           "keep"            ["esc"]                 "keep"              "Leave, keeping the draft";
    }
    Everywhere {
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
        Search         "search"          ["/"]                   "search"            "Search the list, log or text that has the focus";
        NextMatch      "next_match"      ["n"]                   ""                  "Go to the next match";
        PreviousMatch  "previous_match"  ["N"]                   ""                  "Go to the previous match";
        Unfold         "unfold"          ["+"]                   ""                  "Open the folded lines on the screen, or fold them again";
        Edit           "edit"            ["e"]                   "editor"            "Open your editor at the line";
        Copy           "copy"            ["y"]                   "copy"              "Copy what is selected or marked";
        Details        "details"         ["."]                   "details"           "Show the last outcome in full";
        Journal        "journal"         ["L"]                   ""                  "Show the journal of decisions";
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
