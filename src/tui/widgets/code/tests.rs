//! The code view by itself.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use super::CodeView;
use crate::code::syntax::Block;
use crate::code::{Card, Diff, Listing, Source, Tone};
use crate::core::Context;
use crate::tui::canvas::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::keys::Action;
use crate::tui::widgets::lines::Needle;

fn view(listing: Listing) -> CodeView {
    let mut view = CodeView::default();
    view.update(vec![listing]);
    view
}

fn change(old: &str, new: &str) -> CodeView {
    view(Listing::changes(Diff::of_texts("a.rs", old, new)))
}

/// The frame, and the blocks that it drew plain.
fn draw(view: &mut CodeView, width: u16, height: u16) -> (Buffer, Vec<Block>) {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    let (area, cx) = (buffer.area, Context::at_home("/nowhere".as_ref()));
    let mut canvas = Canvas {
        buffer: &mut buffer,
        cx: &cx,
        snapshot: &Default::default(),
        keymap: &Keymap::default(),
        scopes: &[],
        ticks: &Default::default(),
        now: cx.now(),
        hits: Vec::new(),
        cursor: None,
        uncoloured: Vec::new(),
    };
    view.draw(&mut canvas, area);
    let uncoloured = canvas.uncoloured;
    (buffer, uncoloured)
}

fn rows(view: &mut CodeView, width: u16, height: u16) -> Vec<String> {
    let (buffer, _) = draw(view, width, height);
    let row = |area: Rect| String::from_iter(area.positions().map(|at| buffer[at].symbol()));
    let rows = buffer
        .area
        .rows()
        .map(|area| row(area).trim_end().to_owned());
    rows.filter(|row| !row.is_empty()).collect()
}

fn numbered(count: usize) -> String {
    (1..=count).map(|line| format!("line {line}\n")).collect()
}

#[test]
fn a_change_is_unified_when_narrow_and_side_by_side_when_wide() {
    let mut view = change("keep\nold\n", "keep\nnew\n");
    assert_eq!(
        rows(&mut view, 60, 5),
        [" 1   keep", " 2 - old", " 2 + new"]
    );
    let wide = rows(&mut view, 140, 5);
    let words: Vec<_> = wide[1].split_whitespace().collect();
    assert_eq!(words, ["2", "-", "old", "│", "2", "+", "new"]);
}

#[test]
fn changed_words_stand_out_without_colour() {
    let (buffer, _) = draw(&mut change("let ttl = 3600;\n", "let ttl = 60;\n"), 40, 2);
    let reversed = |row| {
        let cells = (0..40).map(|column| &buffer[(column, row)]);
        let cells = cells.filter(|cell| cell.modifier.contains(Modifier::REVERSED));
        String::from_iter(cells.map(|cell| cell.symbol()))
    };
    assert_eq!([reversed(0), reversed(1)], ["3600", "60"]);
}

#[test]
fn the_first_frame_is_plain_and_the_next_has_the_workers_colours() {
    let mut view = view(Listing::whole(Diff::unchanged(Source::new(
        "a.rs",
        "fn a() {}\n",
    ))));
    let (plain, blocks) = draw(&mut view, 40, 1);
    blocks.iter().for_each(Block::colour);
    let (coloured, left) = draw(&mut view, 40, 1);
    assert_eq!(plain[(5, 0)].fg, Color::Reset);
    assert_ne!(coloured[(5, 0)].fg, Color::Reset);
    assert!(left.is_empty());
}

#[test]
fn code_is_only_text_and_its_tabs_reach_their_stops() {
    let text = "a\tb\n\x1b]0;title\x07\nx\u{202e}y\n";
    let mut view = view(Listing::whole(Diff::unchanged(Source::new("a", text))));
    assert_eq!(
        rows(&mut view, 60, 3),
        [
            " 1   a   b",
            " 2   <U+001B>]0;title<U+0007>",
            " 3   x<U+202E>y"
        ]
    );
}

#[test]
fn a_fold_opens_by_its_key_and_by_a_search() {
    let old = numbered(200);
    let folded = || change(&old, &old.replace("line 100\n", "changed\n"));
    let mut view = folded();
    assert_eq!(rows(&mut view, 40, 10)[0], "  …   96 lines (+ opens)");
    view.act(Action::Unfold);
    assert_eq!(rows(&mut view, 40, 10)[0], " 96   line 96");

    let mut view = folded();
    rows(&mut view, 40, 10);
    assert!(view.search(Needle::new("LINE 177")));
    assert!(rows(&mut view, 40, 10).contains(&"177   line 177".into()));
    assert!(!view.search(Needle::new("absent")));
}

#[test]
fn it_opens_on_a_card_however_far_down_and_however_little_room_there_is() {
    let card = Card {
        rows: 19_989..19_990,
        tone: Tone::Grave,
        label: "HIGH".into(),
        text: "Here".into(),
    };
    let listing = Listing::whole(Diff::unchanged(Source::new("a", numbered(20_000))));
    let mut view = view(listing.opening_at(19_985..19_990).card(card));
    assert_eq!(
        rows(&mut view, 40, 2),
        ["19990┃  line 19990", "     ┗━ HIGH Here"]
    );
}

#[test]
fn what_cannot_be_shown_says_why() {
    let mut view = view(Listing::withheld("a.png", "It is binary."));
    assert_eq!(rows(&mut view, 40, 5), ["▲ It is binary."]);
}

#[test]
fn it_scrolls_and_draws_at_every_size() {
    let old = numbered(40) + &"日本語 ".repeat(40);
    let mut view = change(&old, &old.replace('3', "three"));
    for (width, height) in [0, 1, 2, 5, 9, 140]
        .into_iter()
        .flat_map(|width| [0, 1, 2, 7].map(|height| (width, height)))
    {
        for action in [
            Action::PageDown,
            Action::Unfold,
            Action::Bottom,
            Action::ScrollUp,
            Action::Top,
        ] {
            view.act(action);
            draw(&mut view, width, height);
        }
    }
    view.act(Action::Top);
    assert_eq!(rows(&mut view, 40, 7)[0], " 1   line 1");
}

#[test]
fn the_cursor_chooses_a_line_or_a_range_and_scrolls_with_it() {
    let old = numbered(60);
    let mut view = view(Listing::whole(Diff::of_texts(
        "a.rs",
        &old,
        &old.replace("line 30\n", "new\n"),
    )));
    let chosen = |view: &mut CodeView| {
        rows(view, 40, 8);
        view.chosen().unwrap().to_string()
    };
    view.show_cursor(true);
    assert_eq!(chosen(&mut view), "a.rs:30");
    view.toggle_range();
    (0..21).for_each(|_| view.act(Action::Down));
    assert_eq!(chosen(&mut view), "a.rs:30-50");
    assert!(rows(&mut view, 40, 8).contains(&"50   line 50".into()));
    view.toggle_range();
    view.act(Action::Top);
    assert_eq!(chosen(&mut view), "a.rs:1");
    assert!(view.go_to_change(true) && !view.go_to_change(true));
}

#[test]
fn an_edit_above_moves_neither_the_code_being_read_nor_the_cursor() {
    let old = numbered(300);
    let new = old.replace("line 2", "LINE 2");
    let mut view = change(&old, &new);
    view.show_cursor(true);
    rows(&mut view, 40, 10);
    (0..6).for_each(|_| view.act(Action::PageDown));
    let words = |view: &mut CodeView| {
        Vec::from_iter(rows(view, 40, 10).iter().map(|row| row[4..].to_owned()))
    };
    let before = (words(&mut view), view.chosen().unwrap().quote);
    view.update(vec![Listing::changes(Diff::of_texts(
        "a.rs",
        &old,
        &format!("one\ntwo\n{new}"),
    ))]);
    assert_eq!((words(&mut view), view.chosen().unwrap().quote), before);
}
