// COPY, to and from the client or a file on the server.
#include <algorithm>
#include <cstdio>
#include <system_error>

#include "engine/binder/table_rules.h"
#include "engine/commands/enforce_keys.h"
#include "engine/commands/error_subjects.h"
#include "engine/commands/handlers.h"
#include "engine/commands/objects.h"
#include "engine/commands/run_query.h"
#include "engine/execution/remote/remote_load.h"
#include "engine/formats/copy_encoder.h"
#include "engine/formats/copy_loader.h"
#include "engine/types/character_encoding.h"
#include "engine/vector/string_builder.h"

namespace threescore::commands {
namespace {

constexpr size_t kReadBytes = size_t{1} << 20;

std::vector<ResultColumn> CopiedColumns(const CopyOptions& options) {
  std::vector<ResultColumn> columns;
  columns.reserve(options.columns.size());
  for (const CopyColumn& column : options.columns) {
    columns.push_back({column.name, column.type, 0, 0, options.format == CopyFormat::kBinary});
  }
  return columns;
}

class CopyIn final : public Command {
 public:
  CopyIn(std::shared_ptr<const TableVersion> table, const CopyOptions& options, RowRules rules,
         const CommandContext& context)
      : Command(ResultKind::kCopyIn, CopiedColumns(options)),
        context_(context),
        session_(context.session),
        table_(std::move(table)),
        writing_(session_.store.files()),
        loader_({session_.cluster.storage, session_.cluster.pool, session_.cluster.memory,
                 context.cancellation()},
                {table_, options, context.environment.format, std::move(rules)},
                std::bind_front(MakePoolLoader, std::cref(context.pool.cluster()))) {}

  void Write(std::string_view chunk) override try {
    loader_.Write(chunk);
  } catch (const SqlError&) {
    RethrowWithSchema({&target_, 1}, context_.catalog());
  }

  std::string Finish(uint64_t) override try {
    std::vector<DataFile> files;
    for (const auto& file : loader_.Finish().files) files.push_back(*file);
    const FileList added = AddFiles(table_->shape, std::move(files), session_);
    writing_.Complete();
    EnforceKeys({&target_, 1}, {&added, 1}, context_);
    uint64_t rows = 0;
    for (const auto& file : added) rows += file->rows;
    session_.member.Count(&DatabaseActivity::rows_inserted, rows);
    return fmt::format("COPY {}", rows);
  } catch (const SqlError&) {
    RethrowWithSchema({&target_, 1}, context_.catalog());
  }

 private:
  const CommandContext& context_;
  SessionContext& session_;
  std::shared_ptr<const TableVersion> table_;
  const BoundTarget target_{table_, "INSERT"};
  FileTracker::Writing writing_;
  CopyLoader loader_;
};

class CopyOut final : public Command {
 public:
  CopyOut(CommandPtr query, const CopyOptions& options, const FormatSettings& format)
      : Command(ResultKind::kCopyOut, CopiedColumns(options)),
        query_(std::move(query)),
        encoder_(options, format),
        binary_(options.format == CopyFormat::kBinary),
        header_(encoder_.Header()),
        trailer_(encoder_.Trailer()) {}

  std::optional<Batch> Next() override {
    std::optional<Vector> lines = NextLines();
    if (header_) {
      StringBuilder builder;
      builder.Append(*std::exchange(header_, std::nullopt));
      // Clients expect the binary header in one message with what follows it.
      if (!binary_) builder.EndRow();
      for (size_t row = 0; lines && row < lines->size; ++row) {
        builder.AddRow(lines->values<std::string_view>()[row]);
      }
      lines = builder.Finish();
    }
    if (!lines) return std::nullopt;
    return Batch(lines->size, {*lines});
  }

  std::string Finish(uint64_t) override { return fmt::format("COPY {}", rows_); }

 private:
  std::optional<Vector> NextLines() {
    if (const std::optional<Batch> batch = query_->Next()) {
      rows_ += batch->rows();
      return encoder_.Encode(*batch);
    }
    if (!trailer_) return std::nullopt;
    StringBuilder builder;
    builder.AddRow(*std::exchange(trailer_, std::nullopt));
    return builder.Finish();
  }

  CommandPtr query_;
  CopyEncoder encoder_;
  bool binary_;
  std::optional<std::string> header_, trailer_;
  uint64_t rows_ = 0;
};

std::string_view ClientEncoding(const CommandContext& context) {
  return context.session.settings.current()->client_encoding->name();
}

// Generated columns are never copied.
CopyOptions OptionsFor(const ast::Copy& copy, const Relation& relation,
                       const CommandContext& context) {
  std::vector<std::string> names = copy.columns;
  for (const Field& field : relation.columns) {
    if (!relation.rules.IsGenerated(field.id)) {
      if (copy.columns.empty()) names.push_back(field.name);
    } else if (std::ranges::count(copy.columns, field.name) > 0) {
      throw SqlError(SqlState::kInvalidColumnReference, "column \"{}\" is a generated column",
                     field.name)
          .Detail("Generated columns cannot be used in COPY.");
    }
  }
  CopyOptions options =
      ResolveCopyOptions(copy.is_from ? CopyDirection::kFrom : CopyDirection::kTo, copy.options,
                         names, relation.name, relation.columns, ClientEncoding(context));
  if (names.empty()) options.columns.clear();
  return options;
}

RowRules RulesFor(const Relation& table, const CopyOptions& options,
                  const CommandContext& context) {
  RowRules rules{.check = BindRowCheck(table, context.binding()),
                 .environment = context.environment};
  for (const bool generated : {false, true}) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Field& field = table.columns[i];
      if (table.rules.IsGenerated(field.id) != generated) continue;
      if (std::ranges::count(options.columns, i, &CopyColumn::field) > 0) {
        if (ExprPtr checked = BindDomainCheck(field, context.binding()))
          rules.computed.emplace_back(i, checked);
      } else if (table.rules.For(field.id) != nullptr || field.type.domain != nullptr) {
        rules.computed.emplace_back(i, BindColumnRule(table, field, context.binding()));
      }
    }
  }
  return rules;
}

CommandPtr StartCopyIn(const ast::Copy& copy, CommandContext& context) {
  const Relation& relation = context.GetRelation(copy.table);
  RequireUserRelation(relation);
  if (relation.kind != RelationKind::kTable) {
    throw SqlError(SqlState::kWrongObjectType, "cannot copy to {} \"{}\"", Noun(relation.kind),
                   relation.name);
  }
  context.RequireWritable(relation, "COPY FROM");
  const BoundTarget target{relation.table, "INSERT"};
  LockTargets({&target, 1}, context);
  const CopyOptions options = OptionsFor(copy, relation, context);
  return std::make_unique<CopyIn>(relation.table, options, RulesFor(relation, options, context),
                                  context);
}

CommandPtr StartCopyOfQuery(const ast::Copy& copy, CommandContext& context) {
  const ast::Statement statement{*copy.query};
  CommandPtr query =
      IsWrite(statement) ? StartWrite(statement, context) : Start(*copy.query, context);
  std::vector<Field> fields;
  for (const ResultColumn& column : query->columns())
    fields.push_back({0, column.name, column.type});
  const CopyOptions options =
      ResolveCopyOptions(CopyDirection::kTo, copy.options, {}, "", fields, ClientEncoding(context));
  return std::make_unique<CopyOut>(std::move(query), options, context.environment.format);
}

CommandPtr StartCopyOfTable(const ast::Copy& copy, CommandContext& context) {
  const Relation& relation = context.GetRelation(copy.table);
  if (!relation.definition.empty()) {
    throw SqlError(SqlState::kWrongObjectType, "cannot copy from {} \"{}\"", Noun(relation.kind),
                   relation.name)
        .Hint("Try the COPY (SELECT ...) TO variant.");
  }
  const CopyOptions options = OptionsFor(copy, relation, context);
  ast::Select select;
  select.from.push_back(std::make_shared<ast::FromItem>(ast::FromItem{ast::TableRef{copy.table}}));
  for (const CopyColumn& column : options.columns) {
    select.items.push_back({std::make_shared<ast::Expr>(ast::Expr{ast::ColumnRef{{column.name}}})});
  }
  return std::make_unique<CopyOut>(Start(ast::Query{.body = std::move(select)}, context), options,
                                   context.environment.format);
}

[[noreturn]] void ThrowFileError(std::string_view action, const std::string& path) {
  const int code = errno;
  const SqlState state = code == ENOENT                    ? SqlState::kUndefinedFile
                         : code == EACCES || code == EROFS ? SqlState::kInsufficientPrivilege
                         : code == EISDIR                  ? SqlState::kWrongObjectType
                         : code == ENOSPC                  ? SqlState::kDiskFull
                                                           : SqlState::kIoError;
  throw SqlError(state, "could not {} file \"{}\": {}", action, path,
                 std::generic_category().message(code))
      .Hint("This COPY names a file on the server. For one on the client, use psql's \\copy.");
}

// Plays the client's part.
void TransferFile(const std::string& path, Command& command, const CommandContext& context) {
  const bool reading = command.kind() == ResultKind::kCopyIn;
  if (!path.starts_with('/')) {
    throw SqlError(SqlState::kInvalidName, "relative path not allowed for COPY with a file");
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), reading ? "re" : "we"),
                                                   fclose);
  if (file == nullptr) ThrowFileError("open", path);
  if (reading) {
    std::string buffer(kReadBytes, '\0');
    while (const size_t size = fread(buffer.data(), 1, buffer.size(), file.get())) {
      context.cancellation().Check();
      command.Write({buffer.data(), size});
    }
    if (ferror(file.get()) != 0) ThrowFileError("read", path);
    return;
  }
  while (const std::optional<Batch> batch = command.Next()) {
    for (const auto line : std::span(batch->column(0).values<std::string_view>(), batch->rows())) {
      if (fwrite(line.data(), 1, line.size(), file.get()) != line.size()) {
        ThrowFileError("write", path);
      }
    }
  }
  if (fflush(file.get()) != 0) ThrowFileError("write", path);
}

}  // namespace

CommandPtr Start(const ast::Copy& copy, CommandContext& context) {
  CommandPtr command = copy.is_from ? StartCopyIn(copy, context)
                       : copy.query ? StartCopyOfQuery(copy, context)
                                    : StartCopyOfTable(copy, context);
  if (!copy.file) return command;
  TransferFile(*copy.file, *command, context);
  return Done(command->Finish(0));
}

}  // namespace threescore::commands
