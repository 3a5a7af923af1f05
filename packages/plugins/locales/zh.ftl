help-description = 列出命令，或查看某条命令的说明
help-unknown = 没有这条命令。
help-page = 第 { $page } 页，共 { $pages } 页。在命令后加上页码可以翻页。

language-description = 选择语言
language-how = 请在命令后加上下列任意一项，或“自动”：
language-how-group = 管理员可以再加上“本群”，为尚未选择语言的成员设置。
language-admins-only = 只有管理员才能设置本群的语言。
language-set = 你的语言：{ $name }
language-set-group = 本群的语言：{ $name }

ping-description = 检查机器人是否在线

roll-description = 掷骰子，例如 20 或 3d6
roll-format = 请填写面数，或 3d6 这样的骰子表达式
roll-count = 一次可以掷 1 到 20 个骰子
roll-sides = 骰子的面数应在 2 到 1000000 之间

ask-description = 向语言模型提问
ask-unavailable = 我暂时无法回答，请稍后再试。

admin-plugin = 查看各插件在这里是否开启
admin-plugin-on = 开启插件
admin-plugin-off = 关闭插件
admin-plugin-reset = 恢复插件的默认开关状态
admin-plugin-how = 如需更改，请在命令后加上“开启”或“关闭”以及插件名。
admin-block = 不再理会某人
admin-unblock = 恢复理会某人
admin-blocks = 查看黑名单
admin-role = 查看各角色的成员
admin-role-grant = 授予某人角色
admin-role-revoke = 撤销某人的角色
admin-broadcast = 向所有群发送一条消息
admin-is-on = { $name }：已开启
admin-is-off = { $name }：已关闭
admin-done = 已完成。
admin-no-plugin = 没有这个插件。
admin-always-on = { $name } 始终开启。
admin-off-by-owner = 只有机器人的主人才能开启 { $name }。
admin-owners-only = 只有机器人的主人才能在本群之外操作。
admin-one-place = --everywhere、--chat 和 --account 只能选一个。
admin-chat-format = 会话应写成 qq:group:678 这样的形式
admin-whom = 请 @ 某人或填写账号。
admin-not-blockable = 你不能拉黑这个人。
admin-no-rule = 没有可撤销的设置。
admin-rule-invalid = 无法这样设置，请检查名称和账号。角色名只能含英文字母、数字和连字符，且不能是“owner”或“admin”。
admin-rules-full = 规则太多，请先删除一些。
admin-not-stored = 设置可能未保存，请稍后再试。
admin-list-empty = 列表为空。
admin-list =
    共 { $count } 条
    { $lines }
admin-broadcast-confirm = 这条消息将发往所有群。回复“是”即可发送。
admin-broadcast-cancelled = 未发送任何内容。
admin-broadcast-started = 已加入群发队列，共 { $count } 个群。

roll-call-description = 让这里的每个账号报数
roll-call-here = { $number } 号到，应到 { $count } 个。

welcome-default = 欢迎加入！
welcome-show = 查看入群欢迎语
welcome-set = 设置本群的欢迎语
welcome-reset = 恢复默认欢迎语
welcome-was-set = 欢迎语已设置。
welcome-was-reset = 已恢复默认欢迎语。

bulls-start = 开始一局猜数字
bulls-stop = 结束这局猜数字
bulls-top = 查看这里的获胜排行
bulls-rules = 我想好了四个互不相同的数字，直接发送你的猜测，例如 0123。A 表示数字和位置都对，B 表示数字对但位置不对。限时 { $minutes } 分钟。
bulls-busy = 这里已经有一局游戏在进行。
bulls-none = 这里没有正在进行的游戏。
bulls-different = 四个数字互不相同。
bulls-score = { $guess }：{ $bulls }A{ $cows }B
bulls-won = { $name } 猜中了！答案是 { $secret }，大家共猜了 { $guesses } 次。
bulls-time-up = 时间到，答案是 { $secret }。
bulls-stopped = 游戏结束，答案是 { $secret }。
bulls-not-yours = 只有发起者或管理员才能结束游戏。
bulls-no-winners = 这里还没有人获胜。

repeater-status = 查看复读机在本群学到了多少
repeater-ban = 禁止一句话，默认为复读机的上一句
repeater-unban = 解除对一句话的禁止
repeater-forget = 清空在本群学到的内容
repeater-census = 已记录 { $known } 组对话，其中 { $strong } 组可用于回复；已禁止 { $banned } 句。
repeater-which = 请在命令后加上要禁止的话。
repeater-banned = 我不会在本群说这句话了。
repeater-bans-full = 禁止的句子太多，请先解禁一些。
repeater-unbanned = 这句话已解禁。
repeater-not-banned = 这句话没有被禁止。
repeater-confirm = 此操作无法撤销。如需继续，请在命令后加上 --yes。
repeater-forgotten = 已清空在本群学到的内容，禁止列表仍然保留。
