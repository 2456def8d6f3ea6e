"""Small PDF, XLSX and DOCX files, made as their usual programs' libraries make them."""

import io

from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate

RULED = [("GRID", (0, 0), (-1, -1), 0.5, "black")]  # a table's style: a line around each cell


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def drawn(draw):
    """A PDF of what the function draws on a canvas."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer)
    draw(canvas)
    canvas.save()
    return buffer.getvalue()


def pdf_of(*flowables, **options):
    """A PDF with a running head and page numbers."""

    def decorate(canvas, document):
        canvas.setFont("Helvetica", 9)
        canvas.drawString(72, 810, "Survey of lakes")
        canvas.drawString(290, 30, str(document.page))

    buffer = io.BytesIO()
    SimpleDocTemplate(buffer, **options).build(list(flowables), onFirstPage=decorate, onLaterPages=decorate)
    return buffer.getvalue()
