#pragma once

#include "core/job/settings/document.h"

#include <QToolButton>

namespace warpfit::ui {

/// The cameras that the user has named: to use one, to remember the present one, or to forget one.
class CameraMenu : public QToolButton {
    Q_OBJECT

public:
    CameraMenu();

    /// The `camera` section that a name would be given to.
    void setPresentCamera(Node camera) { m_present = std::move(camera); }

Q_SIGNALS:
    void chosen(const warpfit::Node& camera);

private:
    void fillMenu();
    void askForName();
    void save(const std::string& name, const std::optional<Node>& camera);

    Node m_present;
};

} // namespace warpfit::ui
