//! An OpenAI-compatible embedding server. A failure is an error here, never a vector.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use crate::core::config;

pub const BATCH: usize = 32;

pub struct Embedder {
    config: config::EmbedderConfig,
    agent: ureq::Agent,
}

#[derive(Deserialize)]
struct EmbedderReply {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    embedding: Vec<f32>,
}

impl Embedder {
    pub fn new(config: config::EmbedderConfig) -> Self {
        let is_local = ["://127.", "://localhost", "://[::1]"]
            .iter()
            .any(|host| config.url.contains(host));
        let proxy = ureq::Proxy::try_from_env().filter(|_| !is_local);
        let agent = ureq::Agent::config_builder()
            .timeout_global(Some(Duration::from_secs(60)))
            .max_redirects(0)
            .proxy(proxy)
            .build()
            .into();
        Self { config, agent }
    }

    pub fn model(&self) -> &str {
        &self.config.model
    }

    /// One vector for each text, all of one width. The texts must have been scrubbed.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, String> {
        let url = format!("{}/embeddings", self.config.url.trim_end_matches('/'));
        let failed = |why: &dyn std::fmt::Display| format!("the embedder at {url} {why}");
        let key = self
            .config
            .key_variable
            .as_ref()
            .and_then(|name| std::env::var(name).ok())
            .unwrap_or_else(|| "ollama".into());
        let request = self
            .agent
            .post(&url)
            .header("Authorization", format!("Bearer {key}"))
            .header("Content-Type", "application/json");
        let body = request
            .send(json!({"model": self.config.model, "input": texts}).to_string())
            .and_then(|mut reply| reply.body_mut().read_to_string());
        let EmbedderReply { data } =
            serde_json::from_str(&body.map_err(|cause| failed(&format!("failed: {cause}")))?)
                .map_err(|cause| failed(&format!("gave no embeddings: {cause}")))?;
        let vectors: Vec<_> = data.into_iter().map(|item| item.embedding).collect();
        let is_sound = |vector: &Vec<f32>| {
            vector.len() == vectors[0].len()
                && vector.iter().all(|x| x.is_finite())
                && vector.iter().any(|&x| x != 0.0)
        };
        if vectors.len() == texts.len() && vectors.iter().all(is_sound) {
            Ok(vectors)
        } else {
            Err(failed(
                &"gave vectors that are missing, uneven or all zeros",
            ))
        }
    }
}
