#include "engine/movement/message.h"

namespace threescore {

ByteWriter BeginMessage(MessageKind kind, WorkId work) {
  ByteWriter writer;
  writer.Write(kind);
  writer.Write(work);
  return writer;
}

NodeMessage FinishMessage(ByteWriter& writer) {
  return std::make_shared<const std::string>(writer.Finish());
}

OpenMessage::OpenMessage(NodeMessage message)
    : bytes(std::move(message)),
      body(*bytes),
      kind(body.Read<MessageKind>()),
      work(body.Read<WorkId>()) {}

SentError SentError::Of(const SqlError& error) {
  return {error.state(),   error.message(), error.detail(), error.hint(),
          error.context(), error.offset(),  error.subject()};
}

SqlError SentError::ToError() const {
  SqlError error = SqlError(state, "{}", message)
                       .Detail("{}", detail)
                       .Hint("{}", hint)
                       .At(offset)
                       .About(subject);
  return context.empty() ? error : error.Context(context);
}

}  // namespace threescore
