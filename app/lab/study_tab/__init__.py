"""The Study tab: settings, questionnaire and clips."""
