"""Make a project from a project file and fill it.

python examples/import_data.py PROJECT_FILE DATA [MODEL]
"""

import sys

import shouldknow

project_file, data, *model = sys.argv[1:]

# Uses LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY, or else the server that `shouldknow up` started.
connection = shouldknow.connect()
project = connection.create_project(project_file, model=model[0] if model else None)
added = project.import_data(shouldknow.read_data(data))
project.sync()
print(f"Project {project.id}: added {added.tasks} tasks and {added.judgments} judgments. {project.url}")
