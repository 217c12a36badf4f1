"""Serves all-MiniLM-L6-v2 on loopback as an OpenAI-compatible embedder, for recall.py.

Unlike the benchmarks it needs packages: onnxruntime, tokenizers 1.x, numpy and huggingface_hub.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import json
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import numpy
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"


@cache
def load() -> tuple[Any, Any]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
    return tokenizer.compile(), InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


def embed(text: str) -> list[float]:
    """The mean of the tokens' vectors, at unit length, which is how the model was trained."""
    tokenizer, session = load()
    tokens = tokenizer.encode(text)
    inputs = {
        "input_ids": tokens.ids,
        "attention_mask": tokens.attention_mask,
        "token_type_ids": tokens.type_ids,
    }
    mean = session.run(None, {name: numpy.array([row]) for name, row in inputs.items()})[0][0].mean(axis=0)
    return [float(x) for x in mean / numpy.linalg.norm(mean)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        reply = json.dumps({"data": [{"embedding": embed(text)} for text in texts]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Only errors are worth printing."""


if __name__ == "__main__":
    load()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
        server.serve_forever()
