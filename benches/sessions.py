"""Ten sessions at work, each with a transcript of 100 MB."""

import json
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from figure import Figure
from sandbox import Sandbox, append, sandbox, write
from terminal import Terminal

COUNT = 10
TIME = "2026-01-02T09:00:00.000Z"


def lines(*records: dict[str, Any]) -> str:
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def claude_says(words: str) -> str:
    message = {
        "id": str(uuid.uuid4()),
        "role": "assistant",
        "content": [{"type": "text", "text": words}],
        "usage": {"input_tokens": 9000, "output_tokens": 300},
    }
    return lines({"message": message, "type": "assistant", "timestamp": TIME})


def claude_step(number: int) -> str:
    call = {"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": f"src/{number}.rs"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "a line of the file\n" * 200}
    return claude_says(f"Step {number}.") + lines(
        {"message": {"role": "assistant", "content": [call]}, "type": "assistant", "timestamp": TIME},
        {"type": "user", "message": {"role": "user", "content": [result]}, "timestamp": TIME},
        {"type": "api-request-blob", "message": {"role": "user", "content": "instructions " * 400}},
    )


def codex_step(number: int) -> str:
    payloads = [
        {"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": '{"cmd":"ls"}'},
        {"type": "function_call_output", "call_id": "c", "output": "a line of output\n" * 400},
        {"type": "token_count", "info": {"total_token_usage": {"total_tokens": 9000 * number}}},
    ]
    return lines(*({"timestamp": TIME, "type": "event_msg", "payload": payload} for payload in payloads))


def fill(path: Path, opening: str, block: str, size: int) -> None:
    write(path, opening)
    for _ in range(max(size // len(block), 1)):
        append(path, block)


def idler(box: Sandbox, stack: ExitStack, name: str) -> int:
    """A process of that name, which ends when its input is closed."""
    process = subprocess.Popen(
        [name], executable=box.bin / "cat", stdin=subprocess.PIPE, cwd=box.project, env=box.environment
    )
    return stack.enter_context(process).pid


def start_claude(box: Sandbox, stack: ExitStack, number: int, size: int) -> Path:
    session, pid = str(uuid.uuid4()), idler(box, stack, "claude")
    status = {"sessionId": session, "cwd": str(box.project), "status": "busy", "statusUpdatedAt": number}
    write(box.home / f".claude/sessions/{pid}.json", json.dumps(status))
    folder = "".join(letter if letter.isalnum() else "-" for letter in str(box.project))
    transcript = box.home / f".claude/projects/{folder}/{session}.jsonl"
    fill(transcript, "", "".join(map(claude_step, range(100))), size)
    append(transcript, claude_says(f"the-last-of-{number}"))
    return transcript


def start_codex(box: Sandbox, stack: ExitStack, size: int) -> None:
    thread = str(uuid.uuid4())
    idler(box, stack, "codex")
    write(box.home / f".codex/thread-writer-locks/{thread}.lock", "")
    about = {"id": thread, "cwd": str(box.project), "originator": "codex-tui"}
    rollout = box.home / f".codex/sessions/2026/01/02/rollout-2026-01-02T09-00-00-{thread}.jsonl"
    fill(
        rollout, lines({"type": "session_meta", "payload": about}), "".join(map(codex_step, range(100))), size
    )


def is_open(text: str) -> bool:
    return text.count("claude busy") + text.count("codex busy") == COUNT and "agent: the-last-of-0" in text


def sessions(binary: Path, scale: float) -> Iterator[Figure]:
    size = int(100_000_000 * scale)
    name = f"{COUNT} sessions of {size // 1_000_000} MB"
    with sandbox(binary) as box, ExitStack() as stack:
        bare = Figure("No session: `status --line`", [box.ms_to_run("status", "--line") for _ in range(21)])
        yield bare
        transcripts = [start_claude(box, stack, number, size) for number in range(COUNT - 3)]
        for _ in range(3):
            start_codex(box, stack, size)
        yield Figure(
            f"{name}: `status --line`", [box.ms_to_run("status", "--line") for _ in range(21)], limit=20
        )
        yield Figure(f"{name}: `sessions`", [box.ms_to_run("sessions") for _ in range(7)], limit=50)
        openings = []
        for _ in range(7):
            with Terminal(box, box.binary) as terminal:
                openings.append(terminal.ms_until(is_open, terminal.started))
        yield Figure(f"{name}: open", openings, limit=50)
        with Terminal(box, box.binary) as terminal:
            terminal.ms_until(is_open, terminal.started)
            marks = [f"mark-{number:02}" for number in range(25)]
            delays = [
                terminal.ms_to_show(mark, partial(append, transcripts[0], claude_says(mark)))
                for mark in marks
            ]
            yield Figure(f"{name}: line to screen", delays, limit=50)
            yield Figure(f"{name}: idle CPU", [terminal.idle_cpu_percent(30)], "%", 0.3)
            yield Figure(f"{name}: peak memory", [terminal.peak_mib()], "MiB")
