"""The objects that users hold and call. Each is a thin face on the layers below."""
