"""The project file: the labels, how they are put to annotators, and the project's settings."""

from shouldknow.ls_config.scheme.inference import infer_project_file
from shouldknow.ls_config.scheme.model import ProjectFile
from shouldknow.ls_config.scheme.yaml_file import read_project_file, write_project_file

__all__ = ["ProjectFile", "infer_project_file", "read_project_file", "write_project_file"]
