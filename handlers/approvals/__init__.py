"""A button is pressed, on a card, over the API or in the console: may this person, and what then?
It knows no platform."""
