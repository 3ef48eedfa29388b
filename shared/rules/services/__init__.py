"""Each chat service's module has `output_bodies(text, link)` and `notice_body(...)`."""
