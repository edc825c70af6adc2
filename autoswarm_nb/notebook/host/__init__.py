"""The one seam to the notebook that this runs in: its kernel, its outputs and its past runs.

What differs between JupyterLab, Colab, marimo and a kernel that nobody watches is decided here, and nowhere else.
"""
