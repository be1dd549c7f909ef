"""The templates of this package, which can include the report's sentence styles and legend."""

from jinja2 import ChoiceLoader, PackageLoader, select_autoescape

from shouldknow.analysis.report.sentence import templates as report_templates

templates = report_templates.overlay(
    loader=ChoiceLoader([PackageLoader("shouldknow.ls_config"), PackageLoader("shouldknow.analysis.report")]),
    autoescape=select_autoescape(("html", "xml")),
)
