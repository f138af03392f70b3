"""Reading and writing logs.

reader ► opening ► source (text) ► importers/ or table/delimited (rows) ► table/parser ► Recording
"""
