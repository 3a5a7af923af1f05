help-description = Список команд или справка по одной из них
help-unknown = Такой команды нет.
help-page = Страница { $page } из { $pages }. Чтобы открыть другую, добавьте её номер.

language-description = Выбрать язык
language-how = Добавьте к команде один из вариантов или «авто»:
language-how-group = Администратор может добавить ещё слово «группа», чтобы выбрать язык для всех, кто не выбрал свой.
language-admins-only = Выбрать язык группы может только администратор.
language-set = Ваш язык: { $name }
language-set-group = Язык этой группы: { $name }

ping-description = Проверить, что бот на связи

roll-description = Бросить кости, например 20 или 3d6
roll-format = Укажите число граней или кости, например 3d6
roll-count = Можно бросить от 1 до 20 костей
roll-sides = У кости может быть от 2 до 1000000 граней

ask-description = Задать вопрос языковой модели
ask-unavailable = Сейчас я не могу ответить. Попробуйте позже.

admin-plugin = Показать, какие плагины здесь включены
admin-plugin-on = Включить плагин
admin-plugin-off = Выключить плагин
admin-plugin-reset = Вернуть плагину состояние по умолчанию
admin-plugin-how = Чтобы изменить, добавьте к команде «on» или «off» и имя плагина.
admin-block = Игнорировать участника
admin-unblock = Перестать игнорировать участника
admin-blocks = Показать, кого бот игнорирует
admin-role = Показать, у кого какие роли
admin-role-grant = Выдать роль
admin-role-revoke = Отозвать роль
admin-broadcast = Разослать текст во все группы
admin-is-on = { $name }: включён
admin-is-off = { $name }: выключен
admin-done = Готово.
admin-no-plugin = Такого плагина нет.
admin-always-on = { $name } всегда включён.
admin-off-by-owner = Включить { $name } могут только владельцы бота.
admin-owners-only = За пределами этой группы это могут только владельцы бота.
admin-one-place = Укажите только одно из --everywhere, --chat и --account.
admin-chat-format = Чат записывается так: qq:group:678
admin-whom = Упомяните участника или укажите его номер.
admin-not-blockable = Вы не можете заблокировать этого человека.
admin-no-rule = Отменять нечего.
admin-rule-invalid = Так настроить нельзя. Проверьте имена и номера. Имя роли состоит из латинских букв, цифр и дефисов и не может быть «owner» или «admin».
admin-rules-full = Правил слишком много. Сначала удалите часть.
admin-not-stored = Возможно, изменение не сохранилось. Попробуйте позже.
admin-list-empty = Список пуст.
admin-list =
    Всего: { $count }
    { $lines }
admin-broadcast-confirm = Это уйдёт во все группы. Ответьте «да», чтобы отправить.
admin-broadcast-cancelled = Ничего не отправлено.
admin-broadcast-started = Рассылка поставлена в очередь. Групп: { $count }.

roll-call-description = Перекличка всех аккаунтов в чате
roll-call-here = { $number } из { $count }, на месте.

welcome-default = Добро пожаловать!
welcome-show = Показать приветствие для новичков
welcome-set = Задать приветствие этой группы
welcome-reset = Вернуть обычное приветствие
welcome-was-set = Приветствие сохранено.
welcome-was-reset = Новички получат обычное приветствие.

bulls-start = Начать игру «Быки и коровы»
bulls-stop = Остановить игру
bulls-top = Показать, кто здесь чаще побеждает
bulls-rules = Загадано число из четырёх разных цифр. Присылайте догадки, например 0123. Бык — цифра на своём месте, корова — на чужом. Минут на игру: { $minutes }.
bulls-busy = Здесь уже идёт игра.
bulls-none = Сейчас здесь нет игры.
bulls-different = Все четыре цифры разные.
bulls-score = { $guess }: быков — { $bulls }, коров — { $cows }
bulls-won = Побеждает { $name }: это { $secret }. Попыток: { $guesses }.
bulls-time-up = Время вышло. Было загадано { $secret }.
bulls-stopped = Игра окончена. Было загадано { $secret }.
bulls-not-yours = Остановить игру может только тот, кто её начал, или администратор.
bulls-no-winners = Здесь ещё никто не побеждал.

repeater-status = Показать, сколько повторюшка здесь выучила
repeater-ban = Запретить фразу, по умолчанию последнюю сказанную
repeater-unban = Снять запрет с фразы
repeater-forget = Забыть всё выученное здесь
repeater-census = Пар фраз: { $known }. Готовы к ответу: { $strong }. Запрещённых фраз: { $banned }.
repeater-which = Добавьте фразу к команде.
repeater-banned = Здесь я этого больше не скажу.
repeater-bans-full = Запрещённых фраз слишком много. Сначала снимите часть запретов.
repeater-unbanned = Запрет снят.
repeater-not-banned = Эта фраза не запрещена.
repeater-confirm = Это нельзя отменить. Чтобы продолжить, добавьте к команде --yes.
repeater-forgotten = Всё выученное здесь забыто. Запреты остаются.
