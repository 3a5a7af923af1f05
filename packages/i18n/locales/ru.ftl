## Commands

oxherd-usage = Использование: { $usage }
oxherd-argument-problem = { $name }: { $problem }
oxherd-argument-missing = Не указано
oxherd-argument-extra = Слишком много аргументов
oxherd-option-unknown = Нет параметра { $name }
oxherd-expected-text = Нужен текст, а не упоминание
oxherd-expected-boolean = Нужно «да» или «нет»
oxherd-expected-user = Нужно упоминание или номер пользователя
oxherd-needs-admin = Для этого мне нужны права администратора в этой группе.
oxherd-needs-group = Это работает только в группе.
oxherd-not-permitted = У вас нет на это прав.
oxherd-quota-used = Лимит пока исчерпан. Попробуйте позже.

## Jobs

oxherd-job-failed = Задачу выполнить не удалось. Повторных попыток не будет.
oxherd-broadcast-progress = Идёт рассылка: { $done } из { $total }
oxherd-broadcast-done = Рассылка завершена. Доставлено: { $sent } из { $total }.
oxherd-broadcast-skipped = Не удалось отправить ({ $count }): { $chats }
oxherd-broadcast-unconfirmed = Доставка не подтверждена: { $count }

## Menus

oxherd-menu-command = Открыть меню там, где вы остановились
oxherd-main-menu = Главное меню
oxherd-language = Язык
oxherd-choose-language = Выберите язык.
oxherd-automatic-language = Автоматически
oxherd-back = ‹ Назад
oxherd-home = ⌂ В начало
oxherd-close = ✕ Закрыть
oxherd-closed = Меню закрыто. Чтобы открыть его снова, отправьте { $command }
oxherd-page = Страница { $page } из { $pages }
oxherd-previous = « Предыдущая
oxherd-next = Следующая »
oxherd-yes = Да
oxherd-no = Нет
oxherd-skip = Пропустить
oxherd-keep = Оставить «{ $answer }»
oxherd-send-number = Чтобы выбрать, отправьте номер.
oxherd-send-answer = Отправьте ответ или, чтобы выбрать пункт, # и его номер.
oxherd-reply-here = Ответьте на это сообщение.
