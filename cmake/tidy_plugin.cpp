// A plugin that keeps clang-tidy's matchers out of the system's headers. It never reports what they
// find there, yet that search is most of its time.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

// bugprone-forward-declaration-namespace compares such a class with all others, the system's too.
bool has_idle_forward_declaration(const clang::Decl* declaration) {
  if (const auto* scope = llvm::dyn_cast<clang::NamespaceDecl>(declaration)) {
    return llvm::any_of(scope->decls(), has_idle_forward_declaration);
  }
  const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(declaration);
  return record != nullptr && !record->hasDefinition() && !record->isReferenced();
}

class Narrowing : public clang::ASTConsumer {
  // A precompiled header holds only the system's declarations, so they need not be loaded.
  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::vector<clang::Decl*> own;
    for (clang::Decl* declaration : context.getTranslationUnitDecl()->noload_decls()) {
      if (!context.getSourceManager().isInSystemHeader(declaration->getLocation())) {
        own.push_back(declaration);
      }
    }
    if (llvm::none_of(own, has_idle_forward_declaration)) context.setTraversalScope(own);
  }
};

class Plugin : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return std::make_unique<Narrowing>();
  }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<Plugin> plugin("own-code", "Skip the system's headers");

}  // namespace
