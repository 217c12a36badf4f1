//! Giving each chunk a vector, where an embedder is configured.

use rusqlite::params;

use super::embedder::{BATCH, Embedder};
use super::{Index, MEMORY, TRANSCRIPT};
use crate::cancel;
use crate::error::{Code, Error, Result};

/// A chunk's `embedded` is otherwise 0 or 1.
const REFUSED: i64 = 2;

#[expect(
    unsafe_code,
    reason = "SQLite takes an extension only as a C function pointer"
)]
pub fn load_extension() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: sqlite3_vec_init is an extension entry point, though its crate declares it without its arguments.
    ONCE.call_once(|| unsafe {
        let entry = std::mem::transmute::<*const (), rusqlite::auto_extension::RawAutoExtension>(
            sqlite_vec::sqlite3_vec_init as *const (),
        );
        rusqlite::ffi::sqlite3_auto_extension(Some(entry));
    });
}

impl Index {
    /// The model that made the stored vectors, and their width.
    pub(super) fn model(&self) -> Result<Option<(String, usize)>> {
        let stored = self
            .pairs::<String, u32>("SELECT model, width FROM embedding", [])?
            .pop();
        Ok(stored.map(|(model, width)| (model, width as usize)))
    }

    /// What fails stays pending, and is tried again next time.
    pub(super) fn embed_pending(&self, kind: &str, progress: &dyn Fn(&str)) -> Result<()> {
        let Some(embedder) = &self.embedder else {
            return Ok(());
        };
        let mut done = 0;
        while !cancel::is_requested() {
            let is_other_model = self
                .model()?
                .is_some_and(|(model, _)| model != embedder.model());
            let pending = if is_other_model {
                ""
            } else {
                "AND embedded = 0"
            };
            let select =
                format!("SELECT id, text FROM chunks WHERE kind = ? {pending} LIMIT {BATCH}");
            let (ids, texts): (Vec<_>, Vec<_>) = self
                .pairs::<i64, String>(&select, [kind])?
                .into_iter()
                .unzip();
            if ids.is_empty() {
                break;
            }
            progress(&format!("embedding {kind} chunks: {done} done"));
            let texts: Vec<_> = texts.iter().map(String::as_str).collect();
            match embedder.embed(&texts) {
                Err(failure) if failure.may_be_the_texts => {
                    self.embed_singly(embedder, kind, &ids, &texts)?
                }
                vectors => self.store_vectors(kind, embedder.model(), &ids, &vectors?)?,
            }
            done += ids.len();
        }
        Ok(())
    }

    /// A chunk that is refused by itself is set aside, and is still found by its words.
    fn embed_singly(
        &self,
        embedder: &Embedder,
        kind: &str,
        ids: &[i64],
        texts: &[&str],
    ) -> Result<()> {
        // A server that refuses this too is at fault itself.
        self.store_vectors(kind, embedder.model(), &[], &embedder.embed(&["test"])?)?;
        for (&id, text) in ids.iter().zip(texts) {
            match embedder.embed(&[text]) {
                Err(failure) if failure.may_be_the_texts => {
                    _ =
                        self.execute("UPDATE chunks SET embedded = ? WHERE id = ?", [REFUSED, id])?
                }
                vectors => self.store_vectors(kind, embedder.model(), &[id], &vectors?)?,
            }
        }
        Ok(())
    }

    pub(super) fn refused_chunks(&self) -> Result<usize> {
        Ok(self
            .column::<i64>("SELECT id FROM chunks WHERE embedded = ?", [REFUSED])?
            .len())
    }

    fn store_vectors(
        &self,
        kind: &str,
        model: &str,
        ids: &[i64],
        vectors: &[Vec<f32>],
    ) -> Result<()> {
        let transaction = self.begin()?;
        self.adopt_model(model, vectors[0].len())?;
        let insert = format!("INSERT INTO {kind}_vectors (rowid, vector) VALUES (?, ?)");
        for (id, vector) in ids.iter().zip(vectors) {
            if self.execute(
                "UPDATE chunks SET embedded = 1 WHERE id = ? AND embedded = 0",
                [id],
            )? == 1
            {
                self.execute(&insert, params![id, packed(vector)])?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// Vectors of different models cannot be compared, so a new model starts them all again.
    fn adopt_model(&self, model: &str, width: usize) -> Result<()> {
        match self.model()? {
            Some((same, held)) if same == model && held == width => return Ok(()),
            Some((same, held)) if same == model => {
                let rebuild = "run `ca-tui memory index --rebuild`";
                let message = format!(
                    "{model} now gives {width} numbers, and the index holds {held}; {rebuild}"
                );
                return Err(Error::new(
                    Code::Index,
                    message,
                    "The index was left as it is.",
                ));
            }
            _ => {}
        }

        for kind in [MEMORY, TRANSCRIPT] {
            self.database.execute_batch(&format!(
                "DROP TABLE IF EXISTS {kind}_vectors;
                 CREATE VIRTUAL TABLE {kind}_vectors USING vec0 (vector float[{width}] distance_metric=cosine);"
            ))?;
        }

        self.database
            .execute_batch("UPDATE chunks SET embedded = 0; DELETE FROM embedding;")?;
        self.execute(
            "INSERT INTO embedding VALUES (?, ?)",
            params![model, width as i64],
        )?;
        Ok(())
    }
}

pub fn packed(vector: &[f32]) -> Vec<u8> {
    vector
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect()
}
