"""The vault as the dashboard shows it: the map, its topics, and each note's history."""
