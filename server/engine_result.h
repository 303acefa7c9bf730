#pragma once

#include <span>
#include <vector>

#include "engine/session/session.h"
#include "protocol/backend.h"

namespace threescore::server {

std::vector<protocol::Column> DescribeColumns(std::span<const ResultColumn> columns,
                                              const CharacterEncoding& encoding);

// An engine's result as the protocol sends it: each batch goes to text or binary a whole column at
// a time.
class EngineResult final : public protocol::Result {
 public:
  EngineResult(threescore::Result& result, const Session& session)
      : result_(result), session_(session) {}

  protocol::ResultKind kind() const override;
  std::vector<protocol::Column> columns() const override {
    return DescribeColumns(result_.columns(), session_.client_encoding());
  }
  const protocol::Rows* Next(size_t max_rows) override;
  void Write(std::string_view chunk) override { result_.Write(chunk); }
  std::string Finish() override { return result_.Finish(); }

 private:
  Vector WireForm(const Batch& batch, size_t index) const;

  threescore::Result& result_;
  const Session& session_;
  std::vector<Vector> forms_;  // What rows_ points into.
  protocol::Rows rows_;
};

}  // namespace threescore::server
