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
