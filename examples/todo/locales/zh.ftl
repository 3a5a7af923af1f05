title = 📝 待办清单

lists =
    { $count ->
        [0] 你还没有清单。
       *[other] 你有 { $count } 个清单。
    }
list-add = + 新建清单
list-ask-name = 清单叫什么名字？
list-name-too-long = 名称最多 40 个字。
list-delete = 删除清单
list-delete-confirm = 要删除这个清单及其中的所有任务吗？

tasks =
    { $name }：{ $count ->
        [0] 还没有任务
       *[other] { $count } 项任务
    }
task-add = + 新建任务
task-ask-title = 要做什么？
task-title-too-long = 请不要超过 80 个字。
task-ask-priority = 这件事有多重要？
task-ask-delay = 多久之后提醒你？例如 30分钟、2小时 或 1天。
task-wrong-delay = 请填写数字和单位，例如 30分钟，最长一年。
task-open = 待办：{ $title }
task-done = 已完成：{ $title }
task-finish = 标为完成
task-reopen = 标为未完成
task-delete = 删除
task-delete-confirm = 要删除“{ $title }”吗？
task-deleted = 已删除“{ $title }”。

priority-low = 低
priority-normal = 普通
priority-high = 高

reminder = ⏰ 提醒：{ $title }
