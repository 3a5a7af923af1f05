title = 📝 Списки дел

lists =
    { $count ->
        [0] У вас пока нет списков.
        [one] У вас { $count } список.
        [few] У вас { $count } списка.
       *[many] У вас { $count } списков.
    }
list-add = + Новый список
list-ask-name = Как назвать список?
list-name-too-long = В названии может быть не больше 40 символов.
list-delete = Удалить список
list-delete-confirm = Удалить этот список со всеми задачами?

tasks =
    { $name }: { $count ->
        [0] задач пока нет
        [one] { $count } задача
        [few] { $count } задачи
       *[many] { $count } задач
    }
task-add = + Новая задача
task-ask-title = Что нужно сделать?
task-title-too-long = Уложитесь в 80 символов.
task-ask-priority = Какая у задачи важность?
task-ask-delay = Через какое время напомнить? Например: 30 мин, 2 ч или 1 день.
task-wrong-delay = Укажите число и единицу, например 30 мин, но не больше года.
task-open = Сделать: { $title }
task-done = Сделано: { $title }
task-finish = Готово
task-reopen = Вернуть в работу
task-delete = Удалить
task-delete-confirm = Удалить «{ $title }»?
task-deleted = Задача «{ $title }» удалена.

priority-low = Низкая
priority-normal = Обычная
priority-high = Высокая

reminder = ⏰ Напоминание: { $title }
