// A Koishi plugin: a group's assignee is whichever account Oxherd chose for the message.
exports.apply = (ctx) => {
  ctx.on("attach-channel", (session) => {
    session.channel.assignee = session.selfId;
  });
};
