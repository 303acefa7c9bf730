// A backend whose statements are single words: "rows", "big", "copyin", "copyout", "fail" or "".
#pragma once

#include <algorithm>
#include <stdexcept>

#include "protocol/backend.h"

namespace threescore::protocol {

// What the protocol asked for.
struct Calls {
  NamedValues startup;
  std::vector<std::optional<std::string>> parameters;  // "t:" or "b:", then the bytes.
  std::vector<bool> binary_results;
  std::string copied;
  int syncs = 0, aborts = 0;
  std::optional<CancelKey> cancelled;
};

class FakeResult final : public Result {
 public:
  static constexpr size_t kBigRows = 100'000;

  FakeResult(std::string_view word, Calls& calls)
      : word_(word), calls_(calls), rows_left_(word == "big" ? kBigRows : 3) {
    if (word == "fail") throw std::runtime_error("failed");
  }

  ResultKind kind() const override {
    if (word_.empty()) return ResultKind::kEmpty;
    if (word_ == "copyin") return ResultKind::kCopyIn;
    return word_ == "copyout" ? ResultKind::kCopyOut : ResultKind::kRows;
  }
  std::vector<Column> columns() const override { return {{.name = "a"}, {.name = "b"}}; }
  const Rows* Next(size_t max_rows) override {
    static constexpr std::string_view kValues[] = {"x", ""};
    static constexpr uint8_t kNulls[] = {1, 0};
    rows_ = {std::min({max_rows, rows_left_, size_t{2}}), {{kValues, nullptr}, {kValues, kNulls}}};
    rows_left_ -= rows_.count;
    return rows_.count > 0 ? &rows_ : nullptr;
  }
  void Write(std::string_view chunk) override {
    if (chunk.find('!') != std::string_view::npos) throw std::runtime_error("bad data");
    calls_.copied += chunk;
  }
  std::string Finish() override { return "DONE"; }

 private:
  std::string word_;
  Calls& calls_;
  size_t rows_left_;
  Rows rows_;
};

class FakeSession final : public Session {
 public:
  explicit FakeSession(Calls& calls) : calls_(calls) {}

  void StartQuery(std::string_view sql) override { query_ = sql; }
  Result* NextResult() override {
    return query_ ? &result_.emplace(*std::exchange(query_, std::nullopt), calls_) : nullptr;
  }
  void Prepare(std::string_view, std::string_view sql, std::span<const uint32_t> types) override {
    prepared_ = sql;
    types_.assign(types.begin(), types.end());
  }
  void Bind(std::string_view, std::string_view, std::span<const Parameter> parameters,
            const std::vector<bool>& binary_results) override {
    for (const auto& [bytes, binary] : parameters) {
      calls_.parameters.emplace_back();
      if (bytes) calls_.parameters.back() = (binary ? "b:" : "t:") + std::string(*bytes);
    }
    calls_.binary_results = binary_results;
    result_.emplace(prepared_, calls_);
  }
  Description DescribeStatement(std::string_view) override {
    if (prepared_ != "rows") return {types_, std::nullopt};
    return {types_, FakeResult(prepared_, calls_).columns()};
  }
  Description DescribePortal(std::string_view name) override { return DescribeStatement(name); }
  Result& Execute(std::string_view) override { return result_.value(); }
  void CloseStatement(std::string_view) override {}
  void ClosePortal(std::string_view) override { result_.reset(); }
  void Sync() override { ++calls_.syncs; }
  void Abort() override { ++calls_.aborts; }
  Error CurrentError() const override {
    Error error("22000", "message", "detail");
    error.hint = "hint";
    error.context = std::string("context\0Minjected", 17);
    error.PointAt("\u00e9\u4e16 x", 6);
    return error;
  }
  char transaction_status() const override { return 'I'; }
  std::chrono::milliseconds idle_limit() const override { return {}; }
  NamedValues TakeChangedSettings() override { return std::exchange(settings_, {}); }
  bool listens() const override { return false; }
  std::vector<Notification> TakeNotifications() override { return {}; }
  CancelKey cancel_key() const override { return {7, 9}; }

 private:
  Calls& calls_;
  std::optional<std::string> query_;
  std::string prepared_;
  std::vector<uint32_t> types_;
  std::optional<FakeResult> result_;
  NamedValues settings_ = {{"DateStyle", "ISO"}};
};

class FakeBackend final : public Backend {
 public:
  bool OffersTls() const override { return offers_tls; }
  std::string_view StartTls() override { return "digest"; }
  void NotePassword(bool) override {}
  std::optional<std::string> VerifierFor(std::string_view) override { return verifier; }
  std::unique_ptr<Session> OpenSession(const NamedValues& startup, NoticeHandler) override {
    calls.startup = startup;
    if (startup.back().second == "missing") throw std::runtime_error("no such database");
    return std::make_unique<FakeSession>(calls);
  }
  void Cancel(CancelKey key) override { calls.cancelled = key; }
  Error CurrentError() override { return {"3D000", "no such database"}; }

  bool offers_tls = false;
  std::optional<std::string> verifier;
  Calls calls;
};

}  // namespace threescore::protocol
