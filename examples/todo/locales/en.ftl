title = 📝 To-do lists

lists =
    { $count ->
        [0] You have no lists yet.
        [one] You have { $count } list.
       *[other] You have { $count } lists.
    }
list-add = + New list
list-ask-name = What is the list called?
list-name-too-long = A name has at most 40 characters.
list-delete = Delete list
list-delete-confirm = Delete this list and all its tasks?

tasks =
    { $name }: { $count ->
        [0] no tasks yet
        [one] { $count } task
       *[other] { $count } tasks
    }
task-add = + New task
task-ask-title = What is there to do?
task-title-too-long = Keep it to 80 characters.
task-ask-priority = How important is it?
task-ask-delay = Remind you in how long? For example 30m, 2h or 1d.
task-wrong-delay = Give a number and a unit, such as 30m, up to a year.
task-open = To do: { $title }
task-done = Done: { $title }
task-finish = Mark as done
task-reopen = Reopen
task-delete = Delete
task-delete-confirm = Delete “{ $title }”?
task-deleted = “{ $title }” was deleted.

priority-low = Low
priority-normal = Normal
priority-high = High

reminder = ⏰ Reminder: { $title }
