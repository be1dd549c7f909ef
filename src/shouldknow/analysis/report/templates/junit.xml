<?xml version="1.0" encoding="utf-8"?>
{% set failed = result.tests | rejectattr("passed") | list | length %}
<testsuites tests="{{ result.tests | length }}" failures="{{ failed }}" errors="0">
<testsuite name="{{ name }}" tests="{{ result.tests | length }}" failures="{{ failed }}" errors="0" skipped="0">
<properties><property name="model" value="{{ result.model }}"/></properties>
{% for test in result.tests %}
<testcase classname="{{ name }}" name="{{ test.name }}">
{% if not test.passed %}
<failure message="{{ (test.tally ~ '. ' ~ test.about) | trim }}">
{% for failure in test.failures %}
{{ failure }}
{% endfor %}
</failure>
{% endif %}
</testcase>
{% endfor %}
<system-out>{{ result.headline }}</system-out>
</testsuite>
</testsuites>
