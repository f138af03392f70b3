"""One small file per tool. Each knows its tool's form, and hands the one reader a plain table."""
