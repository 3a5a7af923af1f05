help-description = List commands, or explain one
help-unknown = There is no such command.
help-page = Page { $page } of { $pages }. Add a number for another.

language-description = Choose your language
language-how = Add one of these to the command, or “auto”:
language-how-group = An admin can add “group” as well, to choose for everyone who has not.
language-admins-only = Only an admin can choose for the group.
language-set = Your language: { $name }
language-set-group = This group's language: { $name }

ping-description = Check that the bot is listening

roll-description = Roll dice, such as 20 or 3d6
roll-format = Give a number of sides, or dice such as 3d6
roll-count = Roll from 1 to 20 dice
roll-sides = A die has from 2 to 1000000 sides

ask-description = Ask the language model
ask-unavailable = I cannot answer just now. Please try again later.
