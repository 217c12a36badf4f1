//! The list of buyers that door staff print, from before tickets had barcodes.

use std::fmt::Write;
use std::path::PathBuf;

use crate::Result;
use crate::db::Db;

const EXPORT_DIR: &str = "/srv/boxoffice/public/exports";

struct Line {
    seat: String,
    email: String,
    is_refunded: bool,
}

/// Writes the list, and returns where the web server will find it.
pub fn export(db: &mut Db, show: u64) -> Result<PathBuf> {
    let mut csv = String::from("seat,email\n");
    for line in lines(db, show)? {
        if !line.is_refunded {
            writeln!(csv, "{},{}", quoted(&line.seat), quoted(&line.email))?;
        }
    }
    let path = PathBuf::from(EXPORT_DIR).join(format!("door-{show}.csv"));
    std::fs::write(&path, csv)?;
    Ok(path)
}

fn lines(db: &mut Db, show: u64) -> Result<Vec<Line>> {
    let rows = db.all(
        "SELECT seat, email, refunded FROM sales WHERE show = $1 ORDER BY seat",
        &[&show],
    )?;
    let line = |row: &crate::db::Row| Line {
        seat: row.get("seat"),
        email: row.get("email"),
        is_refunded: row.has("refunded"),
    };
    Ok(rows.iter().map(line).collect())
}

fn quoted(field: &str) -> String {
    if field.contains([',', '"', '\n']) {
        format!("\"{}\"", field.replace('"', "\"\""))
    } else {
        field.into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comma_is_quoted() {
        assert_eq!(super::quoted("Box 2, left"), "\"Box 2, left\"");
    }
}
