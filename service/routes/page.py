"""The page at `/`. It is a client of the public API, and loads nothing from elsewhere."""

from flask import Blueprint, Response, render_template

from service.context import current

bp = Blueprint(
    "page", __name__, static_folder="../web", static_url_path="/web", template_folder="../web"
)

_POLICY = "; ".join(
    (
        "default-src 'none'",
        *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
        *(f"{rule} 'none'" for rule in ("base-uri", "form-action", "frame-ancestors")),
        "require-trusted-types-for 'script'",
    )
)


@bp.get("/")
def index() -> str:
    settings = current().settings
    return render_template("index.html", needs_key=bool(settings.api_key or settings.predict_key))


@bp.after_request
def protect(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
