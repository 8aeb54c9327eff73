"""How a tensor shows in a notebook."""

import base64
import html

from .tensor import Tensor, method
from .trace import active


@method
def as_html(tensor: Tensor) -> str | None:
    """None for a tensor that shows its values, or that cannot be read here."""
    if not tensor._kind.is_sparse or tensor._kind.split is not None or active.trace is not None:
        return None
    facts, image = tensor._device.context.portrait(tensor._handle, tensor._stream())
    text = html.escape(
        f"{tensor.format} of {tensor._kind.element.dtype_name} on {tensor.device}\n{facts}"
    )
    source = "data:image/png;base64," + base64.b64encode(image).decode()
    return (
        f'<pre>{text}</pre><img src="{source}" alt="where the entries lie" style="max-width:320px">'
    )
