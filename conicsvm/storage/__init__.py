"""The model file: a ZIP archive of one JSON document and its arrays. See docs/model-file.md."""
