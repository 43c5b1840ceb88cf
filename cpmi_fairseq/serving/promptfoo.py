"""The route for promptfoo's `webhook` assertion, which fails a test on any error."""

from fastapi import APIRouter, Request
from pydantic import AliasChoices, BaseModel, Field

from cpmi_fairseq.detection.verdict import Verdict
from cpmi_fairseq.serving.bodies import Texts
from cpmi_fairseq.serving.routes import detection_for
from cpmi_fairseq.serving.scores import score_of

router = APIRouter()


class PromptfooVariables(BaseModel):
    # promptfoo's own assertions on retrieved text call it `context`.
    document: Texts = Field(validation_alias=AliasChoices("document", "context"))


class PromptfooContext(BaseModel):
    vars: PromptfooVariables


class PromptfooBody(BaseModel):
    output: str
    context: PromptfooContext


class PromptfooAnswer(BaseModel):
    passed: bool = Field(serialization_alias="pass")
    score: float
    reason: str


@router.post("/v1/promptfoo")
async def promptfoo(body: PromptfooBody, request: Request) -> PromptfooAnswer:
    """Checks `output` against the test's variable `document`, or else `context`."""
    found = await detection_for(request, body.context.vars.document, body.output)
    score = score_of(found, request.app.state.models.detector.threshold)
    return PromptfooAnswer(passed=found.supported, score=score, reason=_reason(found))


def _reason(found: Verdict) -> str:
    if found.supported:
        return "The document supports every sentence."
    failed = (f"“{each.text}” {each.reason}" for each in found.sentences if not each.supported)
    return "\n".join(failed) or "The output makes no claim."
