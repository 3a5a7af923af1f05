## Commands

oxherd-usage = 用法：{ $usage }
oxherd-argument-problem = { $name }：{ $problem }
oxherd-argument-missing = 缺少此参数
oxherd-argument-extra = 参数过多
oxherd-option-unknown = 没有 { $name } 这个选项
oxherd-expected-text = 此处应为文字，而不是 @ 某人
oxherd-expected-boolean = 请填“是”或“否”
oxherd-expected-user = 请 @ 某人或填写账号
oxherd-needs-admin = 我需要成为本群管理员才能执行此操作。
oxherd-needs-group = 此功能只能在群里使用。
oxherd-not-permitted = 你没有权限执行此操作。
oxherd-quota-used = 使用次数已达上限，请稍后再试。

## Jobs

oxherd-job-failed = 任务失败，不再重试。
oxherd-broadcast-progress = 正在群发：{ $done } / { $total }
oxherd-broadcast-done = 群发结束。共 { $total } 个会话，已送达 { $sent } 个。
oxherd-broadcast-skipped = 无法发送（{ $count } 个）：{ $chats }
oxherd-broadcast-unconfirmed = 未能确认送达：{ $count } 个

## Menus

oxherd-menu-command = 打开菜单，从上次的位置继续
oxherd-main-menu = 主菜单
oxherd-language = 语言
oxherd-choose-language = 请选择语言。
oxherd-automatic-language = 自动
oxherd-back = ‹ 返回
oxherd-home = ⌂ 首页
oxherd-close = ✕ 关闭
oxherd-closed = 菜单已关闭。发送 { $command } 可再次打开。
oxherd-page = 第 { $page } 页，共 { $pages } 页
oxherd-previous = « 上一页
oxherd-next = 下一页 »
oxherd-yes = 是
oxherd-no = 否
oxherd-skip = 跳过
oxherd-keep = 保留“{ $answer }”
oxherd-send-number = 发送序号进行选择。
oxherd-send-answer = 请直接发送内容，或发送 # 加序号进行选择。
oxherd-reply-here = 请回复本条消息作答。
