"""The model file: a ZIP archive of one JSON document and its arrays. See docs/model-file.md."""

from .archive import ModelFileError, load, read_model, require_replaceable, save, write_model

__all__ = ["ModelFileError", "load", "read_model", "require_replaceable", "save", "write_model"]
