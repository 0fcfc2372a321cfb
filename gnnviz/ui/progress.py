"""How far a view's long work has come. The board shows it with a button that cancels the work."""

from gnnviz.ui.feeds import Part


def progress_part(text: str, share: float | None = None) -> Part:
    """With no `text`, the work is over. It must be work that goes on only while the feed is polled."""
    shown = {"text": text} | ({} if share is None else {"share": round(share, 2)})
    return Part(shown, lambda: {"$progress": shown})
