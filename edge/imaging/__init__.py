"""Pictures for people: reading photos, and drawing overlays, plots and annotated clips."""
