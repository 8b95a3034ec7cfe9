"""Figures in; the terminal's table, Markdown, LaTeX and the HTML page out."""
