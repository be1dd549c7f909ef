"""What the numbers mean: functions of plain records, with no model, queue or server."""
