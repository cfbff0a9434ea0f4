"""A model that follows a script, behind the Anthropic, OpenAI and Gemini streaming APIs.

    python scripted_model.py SCRIPT.json REQUESTS.jsonl COMMAND...

runs COMMAND against it, inside a network namespace that the caller has made. Each step of the script is
`{"text": ...}` or `{"tool": ..., "arguments": ...}`.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

# The namespace is ours alone, so any port is free.
PORT = 18080
URL = f"http://127.0.0.1:{PORT}"


def fresh(prefix):
    return f"{prefix}_{uuid4().hex}"


def anthropic(step):
    if "tool" in step:
        block = {"type": "tool_use", "id": fresh("toolu"), "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["arguments"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": fresh("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    reason = "tool_use" if "tool" in step else "end_turn"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(step):
    if "tool" in step:
        namespace, _, name = step["tool"].rpartition(".")
        item = {"type": "function_call", "call_id": fresh("call"), "name": name}
        item |= {"arguments": json.dumps(step["arguments"])} | ({"namespace": namespace} if namespace else {})
    else:
        content = [{"type": "output_text", "text": step["text"]}]
        item = {"type": "message", "id": fresh("msg"), "role": "assistant", "content": content}
    response = {"id": fresh("resp"), "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat_completions(step):
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["arguments"])}
        delta = {"tool_calls": [{"index": 0, "id": fresh("call"), "type": "function", "function": function}]}
    else:
        delta = {"content": step["text"]}
    chunk = {"id": fresh("chat"), "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    reason = "tool_calls" if "tool" in step else "stop"
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        "[DONE]",
    ]


def gemini(step):
    part = {"functionCall": {"name": step["tool"], "args": step["arguments"]}} if "tool" in step else step
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    "/v1/chat/completions": chat_completions,
    ":streamGenerateContent": gemini,
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((api for end, api in APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if api is None:
            return self.send_error(404)
        step = {"text": "Done."}
        # A request without tools is a side job, such as a title.
        if request.get("tools"):
            with self.server.requests.open("a", encoding="utf-8") as file:
                print(json.dumps(request), file=file)
            step = next(self.server.steps, step)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def main(script, requests, *command):
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.steps = iter(json.loads(Path(script).read_text(encoding="utf-8")))
    server.requests = Path(requests)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
