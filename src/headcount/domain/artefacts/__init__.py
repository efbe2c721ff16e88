"""What work on an issue leaves behind: documents, attachments and work products. Also labels and search."""
