## Commands

oxherd-usage = Usage: { $usage }
oxherd-argument-problem = { $name }: { $problem }
oxherd-argument-missing = Missing
oxherd-argument-extra = Too many arguments
oxherd-option-unknown = There is no option { $name }
oxherd-expected-text = Expected text, not a mention
oxherd-expected-boolean = Expected yes or no
oxherd-expected-user = Expected a mention or a user number
oxherd-needs-admin = I need to be an admin of this group for that.
oxherd-needs-group = That works only in a group.
oxherd-not-permitted = You are not allowed to do that.
oxherd-quota-used = That has been used up for now. Try again later.

## Jobs

oxherd-job-failed = This task has failed, and will not be tried again.
oxherd-broadcast-progress = Broadcasting: { $done } of { $total }
oxherd-broadcast-done = The broadcast is over. Chats reached: { $sent } of { $total }.
oxherd-broadcast-skipped = Could not send ({ $count }): { $chats }
oxherd-broadcast-unconfirmed = Delivery not confirmed: { $count }

## Menus

oxherd-menu-command = Open the menu where you left it
oxherd-main-menu = Main menu
oxherd-language = Language
oxherd-choose-language = Choose your language.
oxherd-automatic-language = Automatic
oxherd-back = ‹ Back
oxherd-home = ⌂ Home
oxherd-close = ✕ Close
oxherd-closed = The menu is closed. { $command } opens it again.
oxherd-page = Page { $page } of { $pages }
oxherd-previous = « Previous
oxherd-next = Next »
oxherd-yes = Yes
oxherd-no = No
oxherd-skip = Skip
oxherd-keep = Keep “{ $answer }”
oxherd-send-number = Send a number to choose.
oxherd-send-answer = Send your answer, or # and a number to choose.
oxherd-reply-here = Reply to this message with your answer.
