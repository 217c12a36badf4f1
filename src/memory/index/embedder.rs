//! An OpenAI-compatible embedding server. A failure is an error here, never a vector.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use ureq::tls::{RootCerts, TlsConfig};

use crate::core::config;
use crate::error::{Code, Error};
use crate::text;

pub const BATCH: usize = 32;

pub struct Embedder {
    config: config::EmbedderConfig,
    agent: ureq::Agent,
}

pub struct EmbedFailure {
    pub message: String,
    /// One of them may be too long, or there may be too many.
    pub may_be_the_texts: bool,
}

impl From<EmbedFailure> for Error {
    fn from(failure: EmbedFailure) -> Self {
        Self::new(Code::Index, failure.message, "Check the embedder.")
    }
}

#[derive(Deserialize)]
struct EmbedderReply {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl Embedder {
    pub fn new(config: config::EmbedderConfig) -> Self {
        let is_local = ["://127.", "://localhost", "://[::1]"]
            .iter()
            .any(|host| config.url.contains(host));
        let proxy = ureq::Proxy::try_from_env().filter(|_| !is_local);
        // The system's roots, which is where a company puts its own.
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, and Cargo.toml says why it is used"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
            .build();
        let agent = ureq::Agent::config_builder()
            .timeout_global(Some(Duration::from_secs(60)))
            .max_redirects(0)
            .proxy(proxy)
            .tls_config(tls)
            .http_status_as_error(false)
            .build()
            .into();
        Self { config, agent }
    }

    pub fn model(&self) -> &str {
        &self.config.model
    }

    /// One vector for each text, all of one width. The texts must have been scrubbed.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure> {
        let url = format!("{}/embeddings", self.config.url.trim_end_matches('/'));
        let failed = |why: &str| EmbedFailure {
            message: format!("the embedder at {url} {why}"),
            may_be_the_texts: false,
        };
        let key = match &self.config.key_variable {
            Some(name) => std::env::var(name)
                .map_err(|_| failed(&format!("needs a key, and ${name} is not set")))?,
            None => "ollama".into(),
        };
        let request = self
            .agent
            .post(&url)
            .header("Authorization", format!("Bearer {key}"))
            .header("Content-Type", "application/json");
        let (status, body) = request
            .send(json!({"model": self.config.model, "input": texts}).to_string())
            .and_then(|mut reply| Ok((reply.status().as_u16(), reply.body_mut().read_to_string()?)))
            .map_err(|cause| failed(&format!("failed: {cause}")))?;
        if status >= 300 {
            let said = text::one_line(&body.replace(&key, "…"));
            return Err(EmbedFailure {
                may_be_the_texts: [400, 413, 422].contains(&status),
                ..failed(&format!("answered {status}: {}", text::shorten(&said, 300)))
            });
        }
        let EmbedderReply { mut data } = serde_json::from_str(&body)
            .map_err(|cause| failed(&format!("gave no embeddings: {cause}")))?;
        data.sort_by_key(|item| item.index);
        let vectors: Vec<_> = data.into_iter().map(|item| item.embedding).collect();
        let is_sound = |vector: &Vec<f32>| {
            vector.len() == vectors[0].len()
                && vector.iter().all(|x| x.is_finite())
                && vector.iter().any(|&x| x != 0.0)
        };
        if vectors.len() == texts.len() && vectors.iter().all(is_sound) {
            Ok(vectors)
        } else {
            Err(failed("gave vectors that are missing, uneven or all zeros"))
        }
    }
}
