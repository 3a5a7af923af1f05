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

admin-plugin = Show which plugins are on here
admin-plugin-on = Turn a plugin on
admin-plugin-off = Turn a plugin off
admin-plugin-reset = Forget that a plugin was turned on or off
admin-plugin-how = To change one, add “on” or “off” and its name to the command.
admin-block = Ignore someone
admin-unblock = Stop ignoring someone
admin-blocks = Show who is ignored
admin-role = Show who has which role
admin-role-grant = Give someone a role
admin-role-revoke = Take a role away
admin-broadcast = Send a text to every group
admin-is-on = { $name }: on
admin-is-off = { $name }: off
admin-done = Done.
admin-no-plugin = There is no such plugin.
admin-always-on = { $name } is always on.
admin-off-by-owner = Only the bot's owners can turn { $name } on.
admin-owners-only = Only the bot's owners can do that beyond this group.
admin-one-place = Give only one of --everywhere, --chat and --account.
admin-chat-format = Write a chat like qq:group:678
admin-whom = Mention someone, or give their number.
admin-not-blockable = You cannot block that person.
admin-no-rule = There was nothing to undo.
admin-rule-invalid = That cannot be set. Check the names and ids. A role is Latin letters, digits and dashes, and not “owner” or “admin”.
admin-rules-full = There are too many rules. Remove some first.
admin-not-stored = That may not have been saved. Please try again later.
admin-list-empty = The list is empty.
admin-list =
    In all: { $count }
    { $lines }
admin-broadcast-confirm = This goes to every group of the fleet. Answer “yes” to send it.
admin-broadcast-cancelled = Nothing was sent.
admin-broadcast-started = The broadcast is queued. Groups: { $count }.

roll-call-description = Have every account here count off
roll-call-here = { $number } of { $count }, here.

welcome-default = Welcome!
welcome-show = Show how newcomers are greeted
welcome-set = Set this group's greeting
welcome-reset = Go back to the usual greeting
welcome-was-set = Newcomers will be greeted with that.
welcome-was-reset = Newcomers will get the usual greeting.

bulls-start = Start a game of bulls and cows
bulls-stop = Stop the game
bulls-top = Show who has won most here
bulls-rules = I have a number of four different digits. Send a guess, such as 0123. A bull is a digit in its place, and a cow is one in another place. Minutes to find it: { $minutes }.
bulls-busy = A game is already on here.
bulls-none = No game is on here.
bulls-different = The four digits are all different.
bulls-score = { $guess }: bulls { $bulls }, cows { $cows }
bulls-won = { $name } wins: it was { $secret }. Guesses: { $guesses }.
bulls-time-up = Time is up. It was { $secret }.
bulls-stopped = The game is over. It was { $secret }.
bulls-not-yours = Only whoever started the game, or an admin, can stop it.
bulls-no-winners = Nobody has won here yet.

repeater-status = Show how much the repeater has learned here
repeater-ban = Ban a line, or else the repeater's last one
repeater-unban = Allow a banned line again
repeater-forget = Forget all that was learned here
repeater-census = Pairings: { $known }. Ready to use: { $strong }. Banned lines: { $banned }.
repeater-which = Add the line to the command.
repeater-banned = I will not say that here.
repeater-bans-full = Too many lines are banned. Allow some first.
repeater-unbanned = That line is allowed again.
repeater-not-banned = That line is not banned.
repeater-confirm = This cannot be undone. To go ahead, add --yes to the command.
repeater-forgotten = I have forgotten all that I learned here. The bans stay.
