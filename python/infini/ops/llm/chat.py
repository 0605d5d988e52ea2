"""Turns a conversation into a prompt, by the model's template."""

import datetime
import json
import re
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import jinja2.ext
import jinja2.parser
import jinja2.sandbox
from infini.ops.llm.checks import refuse
from infini.ops.llm.tokenizer import Tokenizer
from tokenizers import AddedToken

Message = Mapping[str, Any]


class ChatEncoder:
    """Only the template can write control tokens: in a message, their spellings are plain text.

    Each control token has an alias that nobody can guess. A message's spellings go through the
    template as aliases, and then spellings and aliases change places. The result is read by a
    tokenizer that knows control tokens by their aliases alone.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.controls = tokenizer.special_tokens
        secret = secrets.randbits(128)  # Digits pass unchanged through a template's filters.
        aliases = {index: f"{secret}{index:08}" for index in self.controls}
        added = [
            AddedToken(aliases[i], lstrip=t.lstrip, rstrip=t.rstrip, normalized=t.normalized)
            for i, t in self.controls.items()
        ]
        self.tokenizer = Tokenizer(tokenizer.description, [*tokenizer.added, *added])
        self.real_ids = {self.tokenizer.added_ids[alias]: index for index, alias in aliases.items()}
        self.barred = self.controls.keys() - {tokenizer.unknown_id()}
        self.swapped = {token.content: aliases[index] for index, token in self.controls.items()}
        spellings = map(re.escape, sorted(self.swapped, key=len, reverse=True))
        self.pattern = re.compile("|".join([*spellings, rf"{secret}\d{{8}}"]))
        self.swapped |= {alias: spelling for spelling, alias in self.swapped.items()}

    def swap(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.pattern.sub(lambda match: self.swapped[match[0]], value)
        if isinstance(value, Mapping):
            return {self.swap(key): self.swap(item) for key, item in value.items()}
        return list(map(self.swap, value)) if isinstance(value, list | tuple) else value

    def encode(
        self, template: str, special_tokens: Mapping[str, str], variables: Mapping[str, Any]
    ) -> list[int]:
        text = self.swap(render(template, {**special_tokens, **self.swap(variables)}))
        text.encode()  # Says where the text is not Unicode, which the tokenizer does not.
        tokens = []
        for token in self.tokenizer.encode_as_plain_text(text):
            if token in self.barred:
                # Some vocabularies can also merge letters into a control token.
                letters = map(self.tokenizer.token_to_id, self.controls[token].content)
                tokens += [letter for letter in letters if letter is not None]
            else:
                tokens.append(self.real_ids.get(token, token))
        return tokens


def checked(messages: Sequence[Message]) -> list[Message]:
    """With each content as one string, where it may come as OpenAI's list of parts."""
    if not isinstance(messages, list | tuple) or not messages:
        refuse("messages", messages, "a list of one or more messages")
    result: list[Message] = []
    for index, message in enumerate(messages):
        if not isinstance(message, Mapping) or not isinstance(message.get("role"), str):
            refuse(f"message {index}", message, "a dict with a role and a content")
        content = message.get("content")
        if isinstance(content, list) and all(map(is_text_part, content)):
            content = "\n".join(part["text"] for part in content)
        elif content is None and message.get("tool_calls"):
            content = ""
        if not isinstance(content, str):
            refuse(f"the content of message {index}", content, "text")
        result.append({**message, "content": content})
    return result


def is_text_part(part: object) -> bool:
    return isinstance(part, Mapping) and isinstance(part.get("text"), str)


class Generation(jinja2.ext.Extension):
    """Templates mark the assistant's text with this tag, for training."""

    tags = {"generation"}  # noqa: RUF012 (As its base class has it.)

    def parse(self, parser: jinja2.parser.Parser) -> list[jinja2.nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def render(template: str, variables: Mapping[str, Any]) -> str:
    """In the environment that transformers gives to templates."""
    sandbox = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[jinja2.ext.loopcontrols, Generation]
    )
    sandbox.filters["tojson"] = lambda value, **options: json.dumps(
        value, **{"ensure_ascii": False, **options}
    )
    sandbox.globals.update(
        raise_exception=raise_exception, strftime_now=datetime.datetime.now().strftime
    )
    try:
        return sandbox.from_string(template).render(variables)
    except Exception as error:  # A template is a program, and may raise anything.
        raise ValueError(f"the chat template failed: {' '.join(str(error).split())}") from None
