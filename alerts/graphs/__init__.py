"""What the graph page shows. The browser draws it, with BokehJS."""
